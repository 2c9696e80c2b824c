"""Whether a name means what Python itself gives it."""

import ast

from tfmigrate.codemods.syntax.module import Module

_NUMPY = {"abs", "all", "any", "divmod", "max", "min", "pow", "round", "sum"}
# The built-in names that a star import of each library hides.
_HIDDEN = {"numpy": _NUMPY, "pylab": _NUMPY, "scipy": _NUMPY, "math": {"pow"}, "os": {"open"}}


def star_imports(module: Module) -> list[str]:
    """The modules that the file imports all names from."""
    if star_imports not in module.analyses:
        stars = (alias for alias in module.tree.nodes(ast.alias) if alias.name == "*")
        module.analyses[star_imports] = [module.import_target(star)[:-2] for star in stars]
    found: list[str] = module.analyses[star_imports]
    return found


def is_builtin(module: Module, name: str, at: ast.AST) -> bool:
    """Whether neither the file nor a library that it imports gives the name another meaning.

    What a star import brings from the tree's own files is found by `Values`.
    """
    if name in module.borrowed or module.scopes.owner(name, at):
        return False
    return not any(name in _HIDDEN.get(library, ()) for library in star_imports(module))


def builtin_called(module: Module, call: ast.AST) -> str:
    """The name of the built-in function, if the node calls one."""
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
        return call.func.id if is_builtin(module, call.func.id, call) else ""
    return ""
