"""Clustering with p: the p-Laplacian, p-resistance, and estimators built on each."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
