"""What one file shows of the flags that it needs: those of TensorFlow 1.4, or absl's."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis.flags import FlagDefinition, flags_defined
from tfmigrate.codemods.analysis.arguments import argument_at, bind
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.analysis.types.domain import SEQUENCES, Kind
from tfmigrate.codemods.syntax.builtin_names import builtin_called
from tfmigrate.codemods.syntax.module import Module, api_name
from tfmigrate.codemods.syntax.tree import dotted

FLAGS_API = re.compile(r"tf(?:\.app|\.python\.platform)?\.flags(?:\.(\w+).*)?")
_OLD_DEFINITIONS = {f"DEFINE_{kind}" for kind in ("string", "integer", "float", "bool", "boolean")}
_OLD_PARAMETERS = ("flag_name", "default_value", "docstring")
_INTERNALS = {"__flags", "__parsed", "_parse_flags", "_global_parser"}
_ABSL_METHODS = {
    "append_flags_into_file", "flag_values_dict", "flags_into_string", "get_flag_value", "_flags",
    "is_parsed", "mark_as_parsed", "remove_flag_values", "set_default", "unparse_flags",
}  # fmt: skip
_ABSL_FLAGS = {
    "alsologtostderr", "log_dir", "logger_levels", "logtostderr", "only_check_args", "pdb",
    "pdb_post_mortem", "profile_file", "run_with_pdb", "run_with_profiling", "showprefixforinfo",
    "stderrthreshold", "use_cprofile_for_profiling", "v", "verbosity",
}  # fmt: skip
_OF_FLAG_OBJECTS = {"value", "_value", "default", "present", "using_default_value", "flag_type"}
_REFUSED_DEFAULTS = {
    "integer": {Kind.FLOAT},
    "float": SEQUENCES,
    "string": {Kind.INTEGER, Kind.FLOAT, *SEQUENCES},
}


class OldUse(NamedTuple):
    """Something that needs the old flags."""

    line: int
    what: str
    is_fatal: bool = False  # It surely fails on absl's.


class AssignedObject(NamedTuple):
    """A variable whose attributes are assigned. It may hold the flags."""

    is_flags: bool
    attributes: set[str]  # All that the file uses.
    assigned: dict[str, OldUse]  # What each one means, should there be no such flag.


class FlagUse(NamedTuple):
    defined: set[str]
    read: set[str]
    signs: list[OldUse]
    holders: list[AssignedObject]
    needs_absl: bool
    takes_absl_name: bool  # It defines a flag that absl has too.
    hands_on_table: bool  # It gives `__flags` to code that may lie in another file.


def scan(module: Module) -> FlagUse:
    used = [
        (node, match[1])
        for node, qualified in module.references
        if ".flags" in qualified and (match := FLAGS_API.fullmatch(api_name(qualified)))
    ]
    flags = [flag for flag in flags_defined(module) if not flag.is_argparse] if used else []
    mentions = _mentions(module)
    internals = dict(_internals(module, mentions))
    signs = sorted(
        OldUse(module.line(node), f"`{name}`", name in ("__parsed", "_parse_flags"))
        for node, name in internals.items()
    )
    signs += _refused_definitions(module, flags)
    users = [module.tree.parents[mention] for mention in mentions]
    for call in users:
        if builtin_called(module, call) == "setattr" and vars(call)["args"][0] in mentions:
            signs.append(OldUse(module.line(call), "`setattr` on the flags"))
    needs_absl = bool(used) and (
        not all(_is_old_api(module, node, name) for node, name in used)
        or any(_is_absl_use(module, mention) for mention in mentions)
    )
    tables = [node for node, name in internals.items() if name == "__flags"]
    needs_absl |= bool(tables) and _reads_flag_objects(Facts.of(module), [module], set(tables))
    hands_on = any(
        not isinstance(module.tree.parents[table], ast.Attribute | ast.Subscript)
        for table in tables
    )
    read = {u.attr for u in users if isinstance(u, ast.Attribute) and type(u.ctx) is ast.Load}
    defined = {flag.name for flag in flags}
    return FlagUse(
        defined,
        read,
        signs,
        _holders(module, mentions),
        needs_absl,
        bool(clashing_flags(module)),
        hands_on,
    )


def clashing_flags(module: Module) -> list[FlagDefinition]:
    """Those that absl refuses to define, since it has a flag of that name itself."""
    return [
        flag
        for flag in flags_defined(module)
        if flag.name in _ABSL_FLAGS
        and (FLAGS_API.fullmatch(name := module.api(flag.call.func)) or name.startswith("absl."))
        and not argument_at(flag.call, None, "allow_override")
        and not argument_at(flag.call, None, "flag_values")
    ]


def reads_flag_objects(project: Project, files: Iterable[str], with_table: Iterable[str]) -> bool:
    """Whether one of the files takes an item of another's `__flags` for an object of absl's."""
    readers = [f for f in files if not _OF_FLAG_OBJECTS.isdisjoint(project.outlines[f].attributes)]
    if not readers:
        return False
    modules = map(project.module, with_table)
    tables = {
        node for m in modules for node, name in _internals(m, _mentions(m)) if name == "__flags"
    }
    return _reads_flag_objects(Facts(project), map(project.module, readers), tables)


def _mentions(module: Module) -> set[ast.AST]:
    """The expressions that are TensorFlow's `FLAGS`, or go by that name."""
    tree = module.tree
    found: set[ast.AST] = {name for name in tree.nodes(ast.Name) if name.id == "FLAGS"}
    found.update(node for node in tree.nodes(ast.Attribute) if node.attr == "FLAGS")
    for node, qualified in module.references:
        _, is_flags, rest = qualified.partition(".flags.FLAGS")
        if is_flags and qualified.startswith("tensorflow."):
            for _ in range(rest.count(".")):
                node = getattr(node, "value", node)
            found.add(node)
    return found


def _internals(module: Module, mentions: set[ast.AST]) -> Iterator[tuple[ast.AST, str]]:
    """Each use of a private member of the old flags, also by a string."""
    for node in module.tree.nodes(ast.Attribute):
        if node.attr in _INTERNALS:
            # Others have no access to a `__name` of the program's own classes.
            is_private = node.attr.startswith("__") and dotted(node.value) not in ("self", "cls")
            if is_private or node.value in mentions or FLAGS_API.fullmatch(module.api(node)):
                yield node, node.attr
    for text in module.tree.nodes(ast.Constant):
        if text.value in ("__flags", "__parsed"):
            user = module.tree.parents[text]
            if isinstance(user, ast.Subscript) or builtin_called(module, user) == "getattr":
                yield user, str(text.value)


def _refused_definitions(module: Module, flags: list[FlagDefinition]) -> Iterator[OldUse]:
    for flag in flags:
        refused = _REFUSED_DEFAULTS.get(flag.type)
        if refused and flag.default and Facts.of(module).types_of(flag.default).kinds <= refused:
            yield OldUse(module.line(flag.call), "a default of another type than its flag")
    for flag in clashing_flags(module) if flags else ():
        yield OldUse(module.line(flag.call), f"a flag named `{flag.name}`, like one of absl's")


def _holders(module: Module, mentions: set[ast.AST]) -> list[AssignedObject]:
    attributes = module.tree.nodes(ast.Attribute)
    holders: dict[str | None, AssignedObject] = {}
    for node in attributes:
        if type(node.ctx) is ast.Store and (variable := dotted(node.value) or "self") != "self":
            is_flags = node.value in mentions
            what = (
                f"the assignment to `{variable.rpartition('.')[2]}.{node.attr}`, an undefined flag"
            )
            holder = holders.setdefault(variable, AssignedObject(is_flags, set(), {}))
            holder.assigned.setdefault(node.attr, OldUse(module.line(node), what, is_flags))
    for node in attributes if holders else ():
        if used := holders.get(dotted(node.value)):
            used.attributes.add(node.attr)
    return list(holders.values())


def _is_old_api(module: Module, node: ast.expr, name: str | None) -> bool:
    if name not in _OLD_DEFINITIONS:
        return name in (None, "FLAGS", "_global_parser")
    call = module.tree.call_of(node)
    return call is None or bind(call, _OLD_PARAMETERS) is not None


def _is_absl_use(module: Module, flags: ast.AST) -> bool:
    """Whether the flags serve as a function or a container, as only absl's can."""
    match user := module.tree.parents[flags]:
        case ast.Attribute():
            return user.attr in _ABSL_METHODS
        case ast.Call():
            return user.func is flags or builtin_called(module, user) in ("len", "list", "sorted")
        case ast.Subscript(whole) | ast.For(iter=whole) | ast.comprehension(iter=whole):
            return whole is flags
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[whole]):
            return whole is flags
    return False


def _reads_flag_objects(facts: Facts, modules: Iterable[Module], tables: set[ast.AST]) -> bool:
    """Whether an item of `__flags` is asked for its `value`. The old items were the values."""
    pending = [
        Place(module, node.value)
        for module in modules
        for node in module.tree.nodes(ast.Attribute)
        if node.attr in _OF_FLAG_OBJECTS
    ]
    seen: set[Place] = set()
    for expression in pending:
        for origin in facts.values.new_origins(expression, seen):
            match origin.node:
                case node if node in tables:
                    return True
                case ast.Subscript(whole):
                    pending.append(origin.at(whole))
                case ast.Call(callee, arguments):  # As `table.get(name)` or `zip(names, table)`.
                    pending += map(origin.at, [getattr(callee, "value", callee), *arguments])
                case ast.Name(ctx=ast.Store()) as target:
                    ancestors = origin.module.tree.ancestors(target)
                    around = (a for a in ancestors if not isinstance(a, ast.Tuple))
                    if isinstance(loop := next(around), ast.For | ast.comprehension):
                        pending.append(origin.at(loop.iter))
    return False
