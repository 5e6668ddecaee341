from .result import Sparsifier as Sparsifier
from .spanners import alpha_mst as alpha_mst
from .spanners import spanner as spanner
from .sparsification import sparsify as sparsify
