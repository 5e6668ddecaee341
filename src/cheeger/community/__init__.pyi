from .finder import communities as communities
from .partitions import modularity as modularity
from .results import Communities as Communities
