"""Where a file can have NumPy's arrays. Others need not be searched for them."""

import ast

from tfmigrate.codemods.syntax.builtin_names import star_imports
from tfmigrate.codemods.syntax.module import Module

# TensorFlow's methods that give arrays.
_FETCHING = frozenset({"run", "eval", "predict", "predict_classes"})


def uses_numpy(module: Module) -> bool:
    """Also as an `np` that a star import brings."""
    return any(qualified.startswith("numpy") for _, qualified in module.references) or (
        bool(star_imports(module)) and any(name.id == "np" for name in module.tree.nodes(ast.Name))
    )


def may_have_arrays(module: Module) -> bool:
    attributes = (node.attr for node in module.tree.nodes(ast.Attribute))
    return uses_numpy(module) or not _FETCHING.isdisjoint(attributes)
