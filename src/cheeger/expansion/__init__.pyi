from .questions import at_least as at_least
from .questions import constant as constant
from .questions import set_expansion as set_expansion
from .results import Constant as Constant
from .results import Decision as Decision
