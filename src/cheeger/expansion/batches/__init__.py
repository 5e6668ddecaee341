"""The constants of many graphs: a block at a time, in order, on threads or on a cluster."""
