"""From its import on, networkx gives nodes and neighbours in Python 2's order.

That order decides the rows of an adjacency matrix, and the steps of a seeded walk.
"""

from __future__ import annotations  # `verify` also imports it on Python 3.7.

from collections.abc import ItemsView, KeysView, ValuesView
from typing import Any

import networkx as nx

from .python2_order import Dict


class _Nodes(Dict):
    """networkx takes the views for sets."""

    def keys(self) -> Any:
        return KeysView(self)

    def values(self) -> Any:
        return ValuesView(self)

    def items(self) -> Any:
        return ItemsView(self)


# The second is that of networkx 1, and the last two took its place.
for _kind in "node", "adjlist", "adjlist_outer", "adjlist_inner":
    setattr(nx.Graph, f"{_kind}_dict_factory", _Nodes)
