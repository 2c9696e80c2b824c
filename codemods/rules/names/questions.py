"""Asks for the version, where the evidence does not show it and a result depends on it."""

import ast
from collections.abc import Iterator

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.graph_api import needs_graph
from tfmigrate.codemods.analysis.arguments import argument_at
from tfmigrate.codemods.analysis.facts import Facts
from tfmigrate.codemods.analysis.programs.dialects import NEIGHBOURS
from tfmigrate.codemods.analysis.programs.evidence import Ruling, Weight
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.programs.tensorflow_signs import is_tf1_name
from tfmigrate.codemods.analysis.programs.weighing import TENSORFLOW
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Finding, Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module, api_name

from .steps import TF_NAMES
from .successors import OLD_RESULTS, STANDARDIZATION

READ_DIFFERENTLY = {
    "nn.dropout": "TF1 reads its second argument as the share to keep, TF2 as the share to drop",
    "nn.softmax_cross_entropy_with_logits": "only TF2 lets gradients flow into the labels",
    "image.resize": "TF1 and TF2 place the pixel centres differently",
    "strings.split": "TF1 returns a sparse tensor, TF2 a ragged one",
    "where": "TF1 picks rows by a vector of conditions, TF2 columns",
    **dict.fromkeys(
        ("keras.layers.LSTM", "keras.layers.LSTMCell", "keras.layers.GRU", "keras.layers.GRUCell"),
        "TF1 and TF2 default to different gates",
    ),
    **dict.fromkeys(OLD_RESULTS, "TF1 and TF2 compute different results"),
}
# These load and prepare data, and build no model.
_PLAIN_KERAS = ("keras.datasets", "keras.utils", "keras.preprocessing")


def difference(module: Module, public: str, call: ast.Call | None) -> str | None:
    """A sentence on how the versions differ, if both accept this use and read it differently."""
    if call and _means_the_same(module, public, call):
        return None
    how = READ_DIFFERENTLY.get(public)
    return f"tf.{public} is unchanged: {how}." if how else None


def _means_the_same(module: Module, public: str, call: ast.Call) -> bool:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    is_spread = any(isinstance(argument, ast.Starred) for argument in call.args)
    if public == "nn.dropout":
        is_half = isinstance(share := argument_at(call, 1), ast.Constant) and share.value == 0.5
        return is_half or (len(call.args) < 2 and not is_spread)
    if public == "where":  # Only TF2 broadcasts a number.
        return (len(given) < 3 and not is_spread) or any(map(_is_number, given[1:3]))
    if public == STANDARDIZATION and call.args:
        return Facts.of(module).types_of(call.args[0]).is_floating
    return False


def _is_number(node: ast.expr) -> bool:
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant)


def ask(editor: Editor, node: ast.expr, difference: str, ruling: Ruling) -> None:
    doubt = TENSORFLOW.doubt(
        ruling if ruling.dialect is Dialect.UNKNOWN else Ruling(Dialect.UNKNOWN)
    )
    editor.report(node, Status.LEFT, f"{difference} Here {doubt}.", TENSORFLOW.fix)


def needs_more(ruling: Ruling, public: str, call: ast.Call) -> bool:
    """Whether a hint of TF1 is too little for a call that looks like TF2's."""
    if ruling.dialect is not Dialect.TF1 or ruling.weight > Weight.HINT:
        return False
    by_neighbours = ruling.evidence[0].what == NEIGHBOURS
    share = argument_at(call, 1) if public == "nn.dropout" else None
    if isinstance(share, ast.Constant) and isinstance(share.value, int | float):
        return share.value < 0.5
    return by_neighbours and (public == "image.resize" or share is not None)


def about_programs(project: Project) -> Iterator[Finding]:
    """A TF1 program must be started as one if it builds a graph, or uses Keras."""
    programs = programs_of(project)
    versions, outlines = programs.versions, project.original_outlines
    dependent = project.graph.loading(
        path for path, outline in outlines.items() if any(map(_needs_start, outline.usage.names))
    )
    chose_keras = project.graph.programs_with(
        path for path, o in project.outlines.items() if "TF_USE_LEGACY_KERAS" in o.environment
    )
    for path in sorted(dependent - versions.prepared - chose_keras):
        ruling = versions.rulings[path]
        is_start = path in project.graph.tops or outlines[path].usage.has_main_guard
        if is_start and ruling.dialect is Dialect.UNKNOWN and path not in versions.converted:
            why = TENSORFLOW.doubt(ruling)
            message = f"This program does not get TF1's graph mode and Keras 2: {why}."
            yield Finding(path, 1, TF_NAMES, Status.LEFT, message, TENSORFLOW.fix)


def _needs_start(qualified: str) -> bool:
    is_graph = is_tf1_name(qualified) and needs_graph(api_name(qualified))
    public = catalog.public_name(qualified)
    return is_graph or (public.startswith("keras.") and not public.startswith(_PLAIN_KERAS))
