from .eigenpair import PEigenpair as PEigenpair
from .eigenpair import p_eigenpair as p_eigenpair
from .estimators import PResistanceClustering as PResistanceClustering
from .estimators import PSpectralClustering as PSpectralClustering
from .knn import knn_graph as knn_graph
from .operators import p_laplacian as p_laplacian
from .operators import p_seminorm as p_seminorm
from .resistance import p_resistance as p_resistance
