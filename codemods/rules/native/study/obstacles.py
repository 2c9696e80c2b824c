"""Every reason for which a program keeps its Session, with what its owner could change."""

from enum import Enum
from typing import NoReturn

from tfmigrate.codemods.analysis.place import Place


class Why(Enum):
    """`{}` takes a name from the program."""

    # What the program uses.
    NO_FORM = "`{}` has no proven form outside a graph", "Do without it."
    ARGUMENT = "the argument `{}` has no proven form outside a graph", "Do without it."
    MEMBER = "`.{}` means something else outside a graph", "Do without it."
    REFLECTION = "`{}` hides which code runs", "Name the module, function or attribute."
    DECLINED = "it was declined in the review", "Run `rewrite --native` again."
    READ_ONLY = "it needs an edit in `{}`, which cannot be changed", "Include that file."
    BUILDS_ON_IMPORT = "an imported module builds part of the graph", "Build in a function."
    SHARED = "it shares code with `{}`, which keeps its Session", "Clear that program's obstacle."
    META_GRAPH = (
        "`{}` may need the graph that is saved beside this checkpoint",
        ("Let that script build the model and restore its variables."),
    )
    SUMMARIES = (
        "any of several runs could write the summaries",
        "Pass `save_summaries_steps=None`, and write them yourself.",
    )
    TOO_LONG = "calls and loops nest too deeply to follow", "Flatten them."
    # Sessions and graphs.
    SESSION_USE = "the Session is used for more than to run, save and restore", "Do without that."
    TWO_SESSIONS = "two Sessions hold their own state of one graph", "Use one Session."
    GRAPHS = "the program goes back to an earlier graph", "Finish with one graph, then the next."
    INITIALIZED_AGAIN = (
        "the variables are initialized again, and it cannot be proved which ones",
        "Write the initializer in the call of `run`.",
    )
    DRAWN_AGAIN = (
        "this starting value would not be drawn as before when the variables are initialized again",
        "Use `tf.get_variable` with an unseeded initializer, or a new graph for each start.",
    )
    # Runs.
    UNKNOWN_RUN = "this may run a Session that cannot be followed", "Pass the Session by name."
    FETCH = (
        "what is fetched cannot be followed to the statement that builds it",
        ("List the tensors in the call."),
    )
    FEED = (
        "what is fed cannot be followed to one set of placeholders",
        ("Write the feeds as one dict, with placeholders as its keys."),
    )
    FED_RESULT = "`{}` is fed, though the graph computes it", "Feed a placeholder."
    UNFED = (
        "the statements that this run needs read `{}`, which it does not feed",
        ("Feed it, or split the statement that reads it."),
    )
    # The graph's statements.
    INPUT = "a placeholder or batch is not simply assigned to a name", "Assign it to one."
    ESCAPES = (
        "`{}` is a tensor of the graph, and is used outside it",
        ("Use it only in the graph's statements, in fetches and as a key of feeds."),
    )
    AMBIGUOUS = "`{}` can be one of several tensors", "Give each its own name and its own run."
    ROUTE = "a function cannot reach the code that builds `{}`", "Build and run in one place."
    BUILT_TWICE = (
        "`{}` builds part of the graph more than once",
        ("Let it take tensors and return tensors, with no placeholder, assignment or optimizer."),
    )
    CONDITIONAL = "this part of the graph is only built under a condition", "Build it always."
    PYTHON_EFFECT = (
        "`{}` would happen again each time that a function is traced",
        ("Do it in a statement of its own, which reads no tensor."),
    )
    CALLBACK = (
        "this Python function would also be called in runs that do not need its result",
        "Call `py_func` in a statement of its own, beside the placeholders and the optimizer.",
    )
    REBOUND = "`{}` changes after the graph has read it", "Give the later value its own name."
    NAME_CLASH = "`{}` would mean two things in one function", "Give each its own name."
    SOME_CHANGES = (
        "a run may need only some of the assignments in this statement",
        ("Give each assignment its own statement and name."),
    )
    COLLECTION = "what the collection holds at this point cannot be proved", "List the tensors."
    TAG = (
        "the name `{}` is taken twice, so a function would number it differently",
        ("Give each op, scope and summary its own name."),
    )
    SEEDED = "a seeded op would draw other numbers", "Drop its seed, or fetch it in one run only."
    GRAPH_SEED = (
        "under the graph's seed, this depends on a count of ops that the source does not fix",
        ("Pass `--redraw` if other draws will do, or give each random op a `seed=`."),
    )
    METRIC = (
        "the value of this metric cannot be told from its update",
        ("Unpack it at once: `value, update = tf.metrics.mean(x)`."),
    )
    RETRACED = (
        "a function would be traced again each time that this runs",
        ("List the tensors in the call of `run`."),
    )
    # Data.
    ITERATOR = (
        "this iterator cannot be followed from its dataset to its runs",
        ("Make it, start it and run it in one function."),
    )
    DATASET = "the dataset depends on a tensor that changes", "Build it from arrays or files."
    SHARED_DRAW = (
        "two branches of one shuffle would no longer get the same order",
        "Give the shuffle a seed, or shuffle after the branches are joined.",
    )
    DRAW = "it cannot be proved that this run takes a batch", "Fetch a tensor of the batch too."


class Obstacle(Exception):
    def __init__(self, why: Why, path: str, line: int, name: str = "") -> None:
        self.why, self.path, self.line, self.name = why, path, line, name
        self.reason, self.fix = why.value[0].format(name), why.value[1]
        super().__init__(f"{self.reason} ({path}:{line})")


def obstacle_at(why: Why, at: Place, name: str = "") -> Obstacle:
    return Obstacle(why, at.module.path, at.module.line(at.node), name)


def refuse(why: Why, at: Place, name: str = "") -> NoReturn:
    raise obstacle_at(why, at, name)


def require(holds: object, why: Why, at: Place, name: str = "") -> None:
    if not holds:
        refuse(why, at, name)
