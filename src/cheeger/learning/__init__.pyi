from .dynamic import DynamicSparsifier as DynamicSparsifier
from .results import Propagated as Propagated
from .results import Smoothed as Smoothed
from .tasks import propagate as propagate
from .tasks import smooth as smooth
