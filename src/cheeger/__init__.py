"""Where a network is weakest, how it splits and which edges it can do without, with proofs.

The public names are listed in ``__init__.pyi`` and load on first use, so that importing the
package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
