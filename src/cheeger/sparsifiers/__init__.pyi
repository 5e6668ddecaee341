from .result import Sparsifier as Sparsifier
from .skeletons import alpha_mst as alpha_mst
from .skeletons import spanner as spanner
from .sparsification import sparsify as sparsify
