"""Adding few edges so that the edge expansion rises."""
