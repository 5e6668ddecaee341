"""Slow, obvious implementations that share nothing with the product, one module a package."""
