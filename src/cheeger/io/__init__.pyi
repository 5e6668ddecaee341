from .objects import as_graph as as_graph
from .reading import read as read
from .reading import read_all as read_all
