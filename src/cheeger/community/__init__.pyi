from .finder import communities as communities
from .gap import ModularityGap as ModularityGap
from .gap import modularity_gap as modularity_gap
from .partitions import modularity as modularity
from .rank import threshold_rank as threshold_rank
from .results import Communities as Communities
from .small_sets import SmallSet as SmallSet
from .small_sets import small_set as small_set
