"""The two models that come with cheeger. Running this package rebuilds them."""
