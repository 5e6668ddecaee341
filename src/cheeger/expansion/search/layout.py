"""Moved to `ordering`."""

from cheeger.expansion.search.ordering import order_graph

lay_out = order_graph
