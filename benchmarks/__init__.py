"""One command for each table in the manual: ``python -m benchmarks.NAME``."""
