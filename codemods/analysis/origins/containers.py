"""Follows an item to where it was put into its list, tuple or dict."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.origins.aliases import Aliases
from tfmigrate.codemods.analysis.origins.calls import Calls
from tfmigrate.codemods.analysis.origins.symbols import Symbols
from tfmigrate.codemods.analysis.origins.trail import Gathering
from tfmigrate.codemods.analysis.place import Place


class Containers(Calls):
    def __init__(self, symbols: Symbols, sees_all_stores: bool) -> None:
        super().__init__(symbols, sees_all_stores)
        self._containers = Gathering(self.step, self._as_container, self._solver)
        self._aliases = Aliases(symbols)

    def _stored(self, place: Place) -> list[Place]:
        parent = place.parent
        if value := place.module.assigned_value(place.node):
            return [place.at(value)]
        if not isinstance(parent, ast.Tuple | ast.List) or _has_star(parent.elts):
            return [place]
        index, found = parent.elts.index(place.node), []  # type: ignore[arg-type]
        for whole in self._stored(place.at(parent)):
            for origin in self._containers(whole):
                items = getattr(getattr(origin, "node", None), "elts", [])
                if origin and len(items) == len(parent.elts) and not _has_star(items):
                    found += [origin.at(items[index]), *[place] * self._may_hold_more(origin)]
                else:
                    found.append(place)
        return list(dict.fromkeys(found))

    def _as_container(self, origin: Place) -> Iterator[Place | None]:
        """None stands for all the origins whose items cannot be followed."""
        is_written_out = isinstance(origin.node, ast.Dict | ast.Tuple | ast.List)
        is_filled = not is_written_out and self.symbols.sees_all_files and self.item_stores(origin)
        yield origin if is_written_out or is_filled else None

    def _may_hold_more(self, container: Place) -> bool:
        """Whether it can get items that neither its display nor `item_stores` show."""
        targets = getattr(container.parent, "targets", None)
        is_unpacked = targets and all(isinstance(t, ast.Tuple | ast.List) for t in targets)
        if isinstance(container.node, ast.Tuple) or is_unpacked:
            return False
        return not self.symbols.sees_all_files or self._is_changed(container, by_stores=False)

    def may_change(self, container: Place) -> bool:
        """Whether anything changes the container, under any of its names."""
        return not isinstance(container.node, ast.Tuple) and self._is_changed(container, True)

    def _is_changed(self, container: Place, by_stores: bool) -> bool:
        changes = self.mutations(container)
        if not by_stores:
            changes = [c for c in changes if isinstance(c.parent, ast.Attribute | ast.Call)]
        return bool(changes) or self._aliases.change(container)

    def _items(self, place: Place, node: ast.Subscript) -> list[Place]:
        if isinstance(node.slice, ast.Slice):
            return [place]
        key = node.slice.value if isinstance(node.slice, ast.Constant) else None
        found = []
        for origin in self._containers(place.at(node.value)):
            if origin is None:
                found.append(place)
                continue
            whole = origin.node
            stores = self.item_stores(origin) if self.symbols.sees_all_files else []
            items = [s for s in stores if _may_match(getattr(s.node, "slice", None), key)]
            if isinstance(whole, ast.Dict) and None not in whole.keys:
                pairs = zip(whole.keys, whole.values, strict=True)
                items += [origin.at(value) for name, value in pairs if _may_match(name, key)]
            elif (
                isinstance(whole, ast.Tuple | ast.List) and whole.elts and not _has_star(whole.elts)
            ):
                fits = isinstance(key, int) and key < len(whole.elts)
                items += map(origin.at, [whole.elts[key]] if fits else whole.elts)  # type: ignore
            else:
                items.append(place)
            found += items + [place] * (not items or self._may_hold_more(origin))
        return list(dict.fromkeys(found))

    def mutations(self, origin: Place) -> list[Place]:
        """Mentions that change the object through the variable it was first assigned to."""
        parent = origin.parent
        if not isinstance(parent, ast.Assign) or parent.value is not origin.node:
            return []
        return list(map(origin.at, origin.flow.changes(parent)))

    def item_stores(self, origin: Place) -> list[Place]:
        stores = (change.at(change.parent or change.node) for change in self.mutations(origin))
        return [
            store
            for store in stores
            if isinstance(store.node, ast.Subscript) and isinstance(store.node.ctx, ast.Store)
        ]


def _has_star(items: list[ast.expr]) -> bool:
    return any(isinstance(item, ast.Starred) for item in items)


def _may_match(key_node: ast.AST | None, key: object) -> bool:
    return key is None or not isinstance(key_node, ast.Constant) or key_node.value == key
