"""Calls whose library has dropped a method or a default."""

import ast
import re

from tfmigrate.codemods.analysis.outline import Outline
from tfmigrate.codemods.rules.moved_names import spell
from tfmigrate.codemods.syntax.editor import Editor

SHIM = "tfmigrate_compat.old_libraries"
_METHODS = {"as_matrix": "pandas", "getsize": "PIL", "textsize": "PIL"}
_YAML_LOADS = {"yaml.load", "yaml.load_all"}
_OPENS_HDF5 = "h5py.File"
_WRITES_HDF5 = re.compile(r"\.(create|require)_(dataset|group)\(")


def may_have_old_calls(outline: Outline) -> bool:
    if not outline.uses.isdisjoint((*_YAML_LOADS, _OPENS_HDF5)):
        return True
    methods = outline.attributes.intersection(_METHODS)
    return any(_imports(outline.imports, _METHODS[method]) for method in methods)


def _imports(targets: frozenset[str], library: str) -> bool:
    return any(target.partition(".")[0] == library for target in targets)


def add_keyword(editor: Editor, call: ast.Call, keyword: str) -> None:
    """Add a last argument to a call that has some."""
    module = editor.module
    last = max(module.span(argument)[1] for argument in (*call.args, *call.keywords))
    end = module.span(call)[1] - 1
    tail = module.text[last:end]
    # Parentheses around the last argument lie outside its span.
    closing = [m.end() for m in re.finditer(r"#.*|\)", tail) if m.group() == ")"]
    place = last + max(closing, default=0)
    editor.replace((place, place), f", {keyword}")


def convert_call(editor: Editor, call: ast.Call) -> str | None:
    module = editor.module
    function = module.resolve(call.func)
    has_one_argument = len(call.args) == 1 and not isinstance(call.args[0], ast.Starred)
    if function in _YAML_LOADS and has_one_argument and not call.keywords:
        add_keyword(editor, call, f"Loader={spell(editor, 'yaml:FullLoader', call)}")
        return "`yaml.load` names the loader that was its default in PyYAML 5."
    if function == _OPENS_HDF5 and has_one_argument and not call.keywords:
        if _WRITES_HDF5.search(module.text):
            add_keyword(editor, call, 'mode="a"')
            return "`h5py.File` still opens its file for writing."
    elif function is None and isinstance(call.func, ast.Attribute):
        return _convert_method(editor, call, call.func)
    return None


def _convert_method(editor: Editor, call: ast.Call, method: ast.Attribute) -> str | None:
    module, name = editor.module, method.attr
    if name not in _METHODS or module.scopes.is_bound(name):
        return None
    targets = frozenset(map(module.import_target, module.tree.nodes(ast.alias)))
    if not _imports(targets, _METHODS[name]):
        return None
    start, end = module.span(method)
    if name == "as_matrix":
        # SciPy's rotations have a method of this name too.
        if call.args or call.keywords or "Rotation" in module.text:
            return None
        editor.replace((end - len(name), end), "to_numpy")
        return "`as_matrix` became `to_numpy`."
    receiver = module.code(method.value)
    if not call.args or not module.text.startswith(f"{receiver}.{name}(", start):
        return None
    editor.replace((start, start), f"{spell(editor, f'{SHIM}:{name}', call)}(")
    editor.replace((start + len(receiver), end + 1), ", ")
    return f"Pillow's `{name}` comes from the shim."
