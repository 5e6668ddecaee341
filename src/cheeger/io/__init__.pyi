from .checks import CheckMatrix as CheckMatrix
from .objects import as_graph as as_graph
from .reading import read as read
from .reading import read_all as read_all
from .table import Table as Table
from .table import read_table as read_table
from .table import write_table as write_table
from .writing import write as write
