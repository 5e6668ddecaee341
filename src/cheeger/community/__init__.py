"""Communities with a bound on the best possible, and small sets that barely leak."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
