"""Which files can tell that an operation in `compat/tf1_ops.py` has changed."""

import ast
import re

from tfmigrate.codemods.analysis.arguments import argument_at, is_spread
from tfmigrate.codemods.analysis.programs.starts import Paths, programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect
from tfmigrate.codemods.syntax.module import Module

# Transposed convolutions, and the scopes of slim's own nets that set an epsilon.
_ALWAYS = re.compile(
    r"\.nn(_ops)?\.((atrous_)?conv([12]d)?_transpose|conv2d_backprop_input)$"
    r"|\.(resnet|inception\w*)_arg_scope$"
)
_VOLUMES = re.compile(r"(?i)conv\w*3d|pool\w*3d")
_SMALLEST_EPSILON = 1.001e-5
# The batch norms that can be fused, by how their names end, with the position of `epsilon`.
_BATCH_NORMS = {".BatchNormalization": 2, ".BatchNorm": 2, ".batch_norm": 4, ".fused_batch_norm": 5}
_BATCH_NORMS |= {f".{home}.batch_normalization": 3 for home in ("layers", "normalization")}
_ENDINGS = tuple(_BATCH_NORMS)


def plain_batch_norms(module: Module) -> frozenset[str]:
    """The batch norms that the file only ever calls with the default epsilon, or a large one.

    One that is passed on, as to an `arg_scope` or as a `normalizer_fn`, can get any epsilon,
    and another file can assign a variable.
    """
    if any(
        node.attr == "epsilon" and type(node.ctx) is ast.Store
        for node in module.tree.nodes(ast.Attribute)
    ):
        return frozenset()
    uses = [use for use in module.references if use.qualified.endswith(_ENDINGS)]
    doubtful = {name for node, name in uses if not _has_large_epsilon(module, node, name)}
    return frozenset(name for _, name in uses) - doubtful


def _has_large_epsilon(module: Module, callee: ast.expr, name: str) -> bool:
    call = module.tree.call_of(callee)
    if call is None or is_spread(call):
        return False
    index = next(index for ending, index in _BATCH_NORMS.items() if name.endswith(ending))
    if (given := argument_at(call, index, "epsilon")) is None:
        return True
    epsilon = given.value if isinstance(given, ast.Constant) else None
    return isinstance(epsilon, int | float) and epsilon >= _SMALLEST_EPSILON


def seeing_changed_ops(project: Project) -> Paths:
    programs, plain = programs_of(project), project.scanned(plain_batch_norms)
    with_volumes = programs.beside(_VOLUMES.search)  # Their tensors have five axes.
    normalizing = {
        path
        for path in programs.loading
        for name in project.outlines[path].usage.names
        if name.endswith(_ENDINGS) and (name not in plain[path] or path in with_volumes)
    }
    return programs.of_dialect(programs.using(_ALWAYS.search) | normalizing, Dialect.TF1)
