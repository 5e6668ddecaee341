from .electrical import Solver as Solver
from .electrical import resistance as resistance
from .electrical import sketch_factors as sketch_factors
from .electrical import solve as solve
from .spectra import Fiedler as Fiedler
from .spectra import Spectrum as Spectrum
from .spectra import fiedler as fiedler
from .spectra import spectrum as spectrum
