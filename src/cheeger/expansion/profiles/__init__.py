"""Size profiles: the best set, and a bound, at every size."""
