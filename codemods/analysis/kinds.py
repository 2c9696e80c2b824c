"""What sort of Python value an expression holds, as far as its origins show."""

import ast
import re
from enum import Enum, auto

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Values


class Kind(Enum):
    LIST = auto()
    TUPLE = auto()
    DICT = auto()
    ARRAY = auto()
    TENSOR = auto()
    SPARSE = auto()
    INTEGER = auto()
    FLOAT = auto()
    TEXT = auto()
    NONE = auto()
    OBJECT = auto()
    UNKNOWN = auto()


MAKES_SPARSE = re.compile(r"VarLen|[sS]parse(?!\w*to_dense|\.to_dense|_softmax)|string_split")
SEQUENCES = {Kind.LIST, Kind.TUPLE}

_LITERALS: dict[type, Kind] = {
    ast.List: Kind.LIST,
    ast.ListComp: Kind.LIST,
    ast.Tuple: Kind.TUPLE,
    ast.Dict: Kind.DICT,
    ast.DictComp: Kind.DICT,
    ast.JoinedStr: Kind.TEXT,
    ast.Lambda: Kind.OBJECT,
    ast.FunctionDef: Kind.OBJECT,
    ast.ClassDef: Kind.OBJECT,
    int: Kind.INTEGER,
    bool: Kind.INTEGER,
    float: Kind.FLOAT,
    str: Kind.TEXT,
    bytes: Kind.TEXT,
    type(None): Kind.NONE,
}
_BUILTINS = {
    **dict.fromkeys(["list", "sorted"], Kind.LIST),
    **dict.fromkeys(["len", "int"], Kind.INTEGER),
    "tuple": Kind.TUPLE,
    "dict": Kind.DICT,
    "float": Kind.FLOAT,
    "range": Kind.ARRAY,
}
_METHODS = {
    **dict.fromkeys(["split", "splitlines", "readlines", "tolist", "as_list"], Kind.LIST),
    "get_shape": Kind.OBJECT,
}
_LIBRARY = [
    (re.compile(pattern), kind)
    for pattern, kind in [
        (r"glob\.glob|os\.listdir|.*gfile\.(Glob|glob|ListDirectory)|.*get_data_files", Kind.LIST),
        (r"tf\.(io\.)?decode_csv|tf\.(split|unstack|train\.slice_input_producer)", Kind.LIST),
        (r"tf\.(io\.)?parse_(single_)?example|collections\.OrderedDict", Kind.DICT),
        (r"tf\.(io\.)?parse_single_sequence_example", Kind.TUPLE),
        (r"tf\.(string_split|SparseTensor|sparse\.SparseTensor)", Kind.SPARSE),
        (r"tf\.(py_func|numpy_function|py_function|cond|case|while_loop|map_fn)", Kind.UNKNOWN),
        (r"tf\.(app|flags|nest|train\.\w*batch\w*|data|contrib\.training)(\..*)?", Kind.UNKNOWN),
        (r"tf\..*", Kind.TENSOR),
        (r"numpy\.(array|asarray|arange|concatenate|stack|zeros|ones|load\w*|from\w+)", Kind.ARRAY),
        (r"os\.path\.join", Kind.TEXT),
    ]
]


def kinds(values: Values, place: Place, depth: int = 12) -> set[Kind]:
    """Every kind that the value may have."""
    if not depth:
        return {Kind.UNKNOWN}
    found = {kind for o in values.origins(place) for kind in _origin_kinds(values, o, depth - 1)}
    return found or {Kind.UNKNOWN}


def _origin_kinds(values: Values, origin: Place, depth: int) -> set[Kind]:
    node = origin.node
    literal = type(node.value) if isinstance(node, ast.Constant) else type(node)
    if literal in _LITERALS:
        return {_LITERALS[literal]}
    if isinstance(node, ast.Call):
        return {_call_kind(values, origin, node)}
    if isinstance(node, ast.BinOp):
        sides = kinds(values, origin.at(node.left), depth) | kinds(
            values, origin.at(node.right), depth
        )
        if isinstance(node.left, ast.Constant) and isinstance(node.left.value, str):
            return {Kind.TEXT}
        if Kind.TENSOR in sides:
            return {Kind.TENSOR}
        if Kind.ARRAY in sides and Kind.UNKNOWN not in sides:
            return {Kind.ARRAY}
        if isinstance(node.op, ast.Div) and sides <= {Kind.INTEGER, Kind.FLOAT}:
            return {Kind.FLOAT}
        return sides & {*SEQUENCES, Kind.TEXT} or sides
    if isinstance(node, ast.Subscript):
        whole = kinds(values, origin.at(node.value), depth)
        if isinstance(node.slice, ast.Slice) or whole <= {Kind.TENSOR, Kind.ARRAY}:
            return whole
        return _member_kinds(values, origin.at(node.value), node.slice)
    if origin.module.api(node) == "sys.argv":
        return {Kind.LIST}
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return {Kind.OBJECT}
    parent = origin.parent
    if isinstance(parent, ast.AugAssign) and parent.target is node:
        before = [d.node for d in values.definitions(origin) if d.node and d.node is not node]
        return {kind for d in before for kind in kinds(values, origin.at(d), depth // 2)}
    if isinstance(parent, ast.Tuple | ast.List) and (value := origin.module.assigned_value(parent)):
        return _member_kinds(values, origin.at(value), None)
    return {Kind.UNKNOWN}


def _call_kind(values: Values, origin: Place, call: ast.Call) -> Kind:
    if origin.called_builtin in _BUILTINS:
        return _BUILTINS[origin.called_builtin]
    api = origin.called_api
    if api == "tf.py_func" and len(call.args) > 2:
        return Kind.LIST if isinstance(call.args[2], ast.List | ast.Tuple) else Kind.TENSOR
    for pattern, kind in _LIBRARY:
        if pattern.fullmatch(api):
            return kind
    if values.classes_of(origin):
        return Kind.OBJECT
    if origin.called_method == "decode" and len(call.args) == 2:  # A slim decoder.
        return Kind.LIST
    if origin.called_method in ("astype", "reshape"):  # Tensors have neither.
        return Kind.ARRAY
    return _METHODS.get(origin.called_method, Kind.UNKNOWN)


def _member_kinds(values: Values, whole: Place, key: ast.expr | None) -> set[Kind]:
    """The kinds of one item of what a library call returned."""
    found = set()
    for origin in values.origins(whole):
        unpacked = origin.module.assigned_value(origin.parent or origin.node)
        call = origin.at(unpacked) if unpacked and isinstance(origin.node, ast.Name) else origin
        if not call.called_api.startswith("tf.") and call.called_method not in ("read", "decode"):
            found.add(Kind.UNKNOWN)
        elif call.called_api.endswith("sequence_example") and call is origin:
            found.add(Kind.DICT)
        else:
            found.add(Kind.SPARSE if _parses_sparse(values, call, key) else Kind.TENSOR)
    return found


def _parses_sparse(values: Values, call: Place, key: ast.expr | None = None) -> bool:
    """Whether a parsing call has a `VarLenFeature`, under this key if one is given."""
    if "parse_" not in call.called_api:
        return False
    assert isinstance(call.node, ast.Call)
    for argument in [*call.node.args, *(keyword.value for keyword in call.node.keywords)]:
        for spec in values.origins(call.at(argument)):
            if isinstance(spec.node, ast.Dict):
                for name, feature in zip(spec.node.keys, spec.node.values, strict=True):
                    same = key is None or name is None or ast.dump(name) == ast.dump(key)
                    if same and spec.at(feature).called_api.endswith("VarLenFeature"):
                        return True
    return False


def known_length(values: Values, place: Place) -> int | None:
    """The length of a sequence that is written out and never grown."""
    lengths: set[int | None] = set()
    for origin in values.origins(place):
        node = origin.node
        if not isinstance(node, ast.List | ast.Tuple) or values.mutations(origin):
            return None
        lengths.add(None if any(type(e) is ast.Starred for e in node.elts) else len(node.elts))
    return lengths.pop() if len(lengths) == 1 else None


def has_several(values: Values, place: Place) -> bool:
    """Whether a sequence surely holds two items or more."""

    def is_long(origin: Place) -> bool:
        node = origin.node
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return any(is_long(origin.at(side)) for side in (node.left, node.right))
        if not isinstance(node, ast.List | ast.Tuple):
            return False
        return sum(not isinstance(element, ast.Starred) for element in node.elts) > 1

    return all(map(is_long, values.origins(place)))
