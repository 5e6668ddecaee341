"""Moved to `depth_first`."""

from cheeger.expansion.search.depth_first import whole_tree as whole_tree
