"""Laplacian solves, eigenpairs and their bounds, resistances, and checked convex programs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
