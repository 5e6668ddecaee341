"""Finding cuts and certificates on graphs of any size. Nothing here is trusted."""
