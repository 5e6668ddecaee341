"""The sparsest cut under a traffic matrix, and the throughput that can be routed."""
