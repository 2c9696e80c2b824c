"""`HParams` of `tf.contrib.training`."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

from .contrib_hparam_proto import HParamDef, _store, _stored

_ASSIGNMENT = re.compile(
    r"\s*(?P<name>[a-zA-Z][\w.]*)(?:\[\s*(?P<index>\d+)\s*\])?\s*=\s*"
    r"(?:\[(?P<items>[^\]]*)\]|(?P<text>[^,\[]*))(?:$|,\s*)"
)


def _read(name: str, kind: type, text: str) -> Any:
    try:
        if kind is bool:
            return text in ("true", "True") or (text not in ("false", "False") and bool(int(text)))
        return kind(text)
    except (TypeError, ValueError):
        problem = f"Could not parse hparam '{name}' of type '{kind.__name__}' with value '{text}'"
        raise ValueError(problem) from None


def _cast(name: str, kind: type, value: Any) -> Any:
    """Widens an integer to a float, and refuses every lossy or surprising conversion."""
    if kind is type(None):
        return value
    if (
        (issubclass(kind, (str, bytes)) and not isinstance(value, (str, bytes)))
        or issubclass(kind, bool) != isinstance(value, bool)
        or (issubclass(kind, numbers.Integral) and not isinstance(value, numbers.Integral))
        or (issubclass(kind, numbers.Number) and not isinstance(value, numbers.Number))
    ):
        raise ValueError(f"Could not cast hparam '{name}' of type '{kind}' from value {value!r}")
    return value if type(value) is kind else kind(value)


def parse_values(
    values: str, type_map: Mapping[str, type], ignore_unknown: bool = False
) -> dict[str, Any]:
    """Reads `a=1,b=[2,3],c[0]=4`. Assignments by index come back as a dict of the indices."""
    found: dict[str, Any] = {}
    position = 0
    while position < len(values):
        match = _ASSIGNMENT.match(values, position)
        if not match:
            raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
        position, name, index = match.end(), match["name"], match["index"]
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        if match["items"] is None:
            value = _read(name, type_map[name], match["text"])
        elif index is None:
            items = filter(None, re.split("[ ,]", match["items"]))
            value = [_read(name, type_map[name], item) for item in items]
        else:
            raise ValueError("Assignment of a list to a list index.")
        place, key = (found, name) if index is None else (found.setdefault(name, {}), int(index))
        if not isinstance(place, dict) or key in place:
            target = f"{name}[{index}]" if index and isinstance(place, dict) else name
            raise ValueError(f"Multiple assignments to variable '{target}' in {values}")
        place[key] = value  # type: ignore[index]
    return found


class HParams:
    """Named values as attributes; each keeps the type that it was first given."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def:
            assert isinstance(hparam_def, HParamDef), "The first argument is an HParamDef."
            if kwargs:
                raise ValueError("Give hparam_def or values, not both.")
            kwargs = {name: _stored(slot) for name, slot in hparam_def.hparam.items()}
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # The item type; whether a list.
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, (list, tuple))
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) != is_list:
            wanted = "pass a list for multi" if is_list else "not pass a list for single"
            raise ValueError(f"Must {wanted}-valued parameter: {name}")
        cast = [_cast(name, kind, item) for item in value] if is_list else _cast(name, kind, value)
        setattr(self, name, cast)

    def del_hparam(self, name: str) -> None:
        if hasattr(self, name):
            delattr(self, name)
            del self._hparam_types[name]

    def parse(self, values: str) -> HParams:
        kinds = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, kinds))

    def parse_json(self, values_json: str) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def to_proto(self, export_scope: str | None = None) -> Any:
        proto = HParamDef()
        for name, (kind, is_list) in self._hparam_types.items():
            _store(proto.hparam[name], getattr(self, name), kind, is_list)
        return proto

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: str | None = None) -> HParams:
        return HParams(hparam_def)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._hparam_types:
            return default
        kind, is_list = self._hparam_types[key]
        if default is not None:
            if isinstance(default, list) != is_list:
                raise ValueError(f"Hparam '{key}' is incompatible with default={default}")
            for item in default if is_list else [default]:
                _cast(key, kind, item)
        return getattr(self, key)

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"
