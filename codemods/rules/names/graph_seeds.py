"""Names after which a seeded graph no longer gives TF 1.15's random numbers."""

import re

from tfmigrate.codemods.analysis.apis.seeds import GRAPH_SEEDS
from tfmigrate.codemods.analysis.programs.starts import programs_of
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import api_name
from tfmigrate.codemods.syntax.tree import position

_CELLS = (
    r"Basic\w+Cell|(LSTM|GRU|RNN|MultiRNN|LayerNormBasicLSTM|NAS|UGRNN|SRU|Ind\w+)Cell"
    r"|(LSTM|GRU)Block\w+|LSTMStateTuple"
)
_DECODING = (
    r"(Bahdanau|Luong)Attention|AttentionWrapper(State)?|(Training|GreedyEmbedding)Helper"
    r"|BasicDecoder(Output)?|dynamic_decode"
)
# Whole libraries, of which only these parts have been measured.
_MEASURED = (
    r"tf\.contrib\.opt\.((LazyAdam|Nadam|AdaMax|AdamW|MomentumW)Optimizer|\w+Interface)\b",
    r"tf\.keras\.(initializers|datasets|utils|preprocessing)\b",
    r"tf\.contrib\.(layers|framework|data|metrics|losses|util|tensorboard)\b",
    r"tf\.contrib\.(cluster_resolver|estimator|learn|predictor|tpu)\b",
    rf"tf\.contrib\.rnn\.({_CELLS}|(Dropout|Residual|Highway|\w+Projection)Wrapper|sta\w+_rnn)\b",
    rf"tf\.contrib\.(seq2seq\.({_DECODING})|crf\.viterbi_decode|cudnn_rnn\.CudnnCompatible\w+)$",
    r"tf\.contrib\.(\w*seq2seq\.(sequence_loss(_by_example)?|rnn_decoder)|training\.HParams)$",
)
_INEXACT = (
    r"tf\.(keras|contrib|ragged|signal|spectral)\.",
    r"tf\.(\w+\.)?(atan2|batch_gather|where_v2|unsorted_segment_(mean|sqrt_n)|swish)$",
    r"tf\.(nn\.sufficient_statistics|image\.\w+_jpeg_quality)$",
    r"tf\.train\.FtrlOptimizer$",
)


def is_inexact(api: str) -> bool:
    """Whether a call may build another number of ops than `compat/tf1/` counts for it."""
    return bool(re.match("|".join(_INEXACT), api)) and not re.match("|".join(_MEASURED), api)


def _survey(project: Project) -> dict[str, None]:
    programs = programs_of(project)
    configured = (path for path, o in project.outlines.items() if o.usage.seeds_estimator)
    seeded = programs.beside(lambda name: api_name(name) in GRAPH_SEEDS)
    seeded |= project.graph.programs_with(configured)
    users = seeded & programs.using(lambda name: is_inexact(api_name(name)))
    return dict.fromkeys(programs.of_dialect(users, Dialect.TF1))


def _report(editor: Editor, _: object) -> None:
    module = editor.module
    called = (node for node, _ in module.references if module.tree.call_of(node))
    first_calls = {module.api(node): node for node in sorted(called, key=position, reverse=True)}
    for api in filter(is_inexact, first_calls):
        message = (
            f"Under the graph's seed, random ops made in or after {api} may draw other numbers"
            " than in TF 1.15; runs are still repeatable."
        )
        editor.report(
            first_calls[api], Status.CHANGED, message, "Give those ops a seed of their own."
        )


RULE = FileRule(
    name="graph-seeds",
    phase=Phase.NAMES,
    summary="Report where a graph seed stops giving TF 1.15's numbers.",
    explanation=(
        "An op's seed was the number of ops built before it. The start-up call restores that count "
        "for plain, `tf.layers`, slim and RNN models. In a seeded program, each name for which "
        "it cannot is reported, once in a file."
    ),
    before="""\
import tensorflow as tf

tf.set_random_seed(1)
angle = tf.atan2(y, x)
""",
    after="""\
import tensorflow as tf

tf.set_random_seed(1)
angle = tf.atan2(y, x)
""",
    run=_report,
    survey=_survey,
)
