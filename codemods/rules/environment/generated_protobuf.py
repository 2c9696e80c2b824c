"""Turns what protoc wrote before 3.19 into what it writes today, from the same descriptor."""

import ast
import re

from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import bound_name

_PROTOBUF = "google.protobuf."
_FILE = f"{_PROTOBUF}descriptor.FileDescriptor"
_MAKERS = tuple(
    f"{_PROTOBUF}{name}."
    for name in (
        *("descriptor", "internal.enum_type_wrapper", "message", "reflection", "service"),
        *("service_reflection", "symbol_database"),
    )
)
_MARKERS = re.compile(r"@@protoc_insertion_point\((?:class_scope|imports)")


def _survey(project: Project) -> dict[str, None]:
    return {path: None for path, outline in project.outlines.items() if _FILE in outline.uses}


def _regenerate(editor: Editor, _: None) -> None:
    module = editor.module
    found = (_file_descriptor(module, statement) for statement in module.tree.root.body)
    if not (file := next(filter(None, found), None)):
        return
    statement, variable, serialized = file
    generated = _generated(module)
    pool = editor.imports.name_for(f"{_PROTOBUF}descriptor_pool", statement)
    builder = editor.imports.name_for(f"{_PROTOBUF}internal.builder", statement)
    lines = [
        f"{variable} = {pool}.Default().AddSerializedFile({serialized!r})",
        f"{builder}.BuildMessageAndEnumDescriptors({variable}, globals())",
        f"{builder}.BuildTopDescriptorsAndMessages({variable}, __name__, globals())",
    ]
    if any(name.startswith(f"{_PROTOBUF}service") for _, name in module.references):
        lines.append(f"{builder}.BuildServices({variable}, __name__, globals())")
    editor.statements.replace(statement, *lines)
    staying = [other for other in module.tree.root.body if other not in generated]
    read = {
        n.id
        for other in staying
        for n in ast.walk(other)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)
    }
    for other in module.tree.root.body:
        if other in generated and other is not statement:
            editor.statements.take_away(other)
    editor.statements.drop_markers(_MARKERS)
    for alias in module.tree.nodes(ast.alias):
        target = f"{module.import_target(alias)}."
        if (target.startswith(_MAKERS) or target == "sys.") and bound_name(alias) not in read:
            editor.imports.replace(alias)
    message = "This generated file is now as current protoc writes it, with the same messages."
    editor.report(statement, Status.CONVERTED, message)


def _file_descriptor(module: Module, statement: ast.stmt) -> tuple[ast.stmt, str, bytes] | None:
    """The statement that makes it, its variable, and the bytes that describe the whole file."""
    match statement:
        case ast.Assign([ast.Name(variable)], ast.Call(callee) as call):
            if module.resolve(callee) == _FILE:
                match argument_at(call, None, "serialized_pb"):
                    case ast.Constant(bytes(data)):
                        return statement, variable, data
                    case ast.Constant(str(text)) | ast.Call(_, [ast.Constant(str(text))]):
                        return statement, variable, text.encode("latin-1", "replace")
    return None


def _generated(module: Module) -> set[ast.stmt]:
    """The statements that build and register descriptors. What an owner added is not among them."""
    found: list[ast.stmt] = []
    numbers: list[ast.stmt] = []  # Values of enums, unless nothing generated follows them.
    names: set[str] = set()
    for statement in module.tree.root.body:
        match statement:
            case ast.Assign([ast.Name()], ast.Constant(int()) | ast.UnaryOp(_, ast.Constant())):
                numbers.append(statement)
                continue
            case ast.Assign([ast.Name(name)], ast.Call(callee)) if _is_maker(module, callee):
                names.add(name)
            case ast.ClassDef(name, bases) if any(_is_maker(module, base) for base in bases):
                names.add(name)
            case ast.Assign([ast.Name("_b")]):  # It turns the descriptor's text into bytes.
                pass
            case ast.Assign([ast.Attribute() | ast.Subscript() as part]) if (
                root := _root(part)
            ) in names and (root.startswith("_") or root.isupper() or _sets_descriptor(part)):
                pass
            case ast.Expr(ast.Call(ast.Attribute(holder, method))) if (
                method == "RegisterExtension" or _root(holder) in names
            ):
                pass
            case _:
                continue
        found += [*numbers, statement]
        numbers.clear()
    return set(found)


def _is_maker(module: Module, node: ast.expr) -> bool:
    return (module.resolve(node) or "").startswith(_MAKERS)


def _sets_descriptor(target: ast.expr) -> bool:
    """As generated code does on an extension, whose variable is named like its field."""
    return getattr(target, "attr", "") in ("_options", "enum_type", "has_options", "message_type")


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return getattr(node, "id", "")


RULE = FileRule(
    name="generated-protobuf",
    phase=Phase.READING,  # So that no other rule works on code that goes.
    summary="Regenerate `_pb2.py` files that current protobuf refuses to import.",
    explanation=(
        "Files from protoc before 3.19 build their descriptors by hand, which protobuf no longer "
        "allows. Each holds its whole definition as bytes too, and is rewritten to load those, so "
        "neither protoc nor the `.proto` file is needed. Code that was added to the file stays."
    ),
    before="""\
from google.protobuf import descriptor as _descriptor

DESCRIPTOR = _descriptor.FileDescriptor(name='a.proto', serialized_pb='\\n\\x07a.proto')
_JOB = _descriptor.Descriptor(name='Job', file=DESCRIPTOR)
""",
    after="""\
from google.protobuf import descriptor_pool
from google.protobuf.internal import builder

DESCRIPTOR = descriptor_pool.Default().AddSerializedFile(b'\\n\\x07a.proto')
builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
""",
    example_path="a_pb2.py",
    run=_regenerate,
    survey=_survey,
)
