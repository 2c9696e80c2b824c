"""Plans every change of name in one file; each rule then makes those of its own family.

An import or alias is re-pointed at the closest successor of what it held. A use through it stays as
written if it then reaches its own successor, and is spelled afresh if not.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial

from tfmigrate.codemods.analysis import catalog
from tfmigrate.codemods.analysis.catalog import TF, V1, Entry, Target
from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.tree import dotted

from . import arguments, spelling, successors
from .bindings import Bindings
from .families import NO_SUCCESSOR, family_of
from .missing import (
    report_estimator,
    report_missing,
    report_placeholders,
    report_scattered,
    report_standalone_keras,
    runs_on_import,
)
from .programs import FileFacts
from .successors import Choice, Dialect

_MODE_KEYS = {"TRAIN": "train", "EVAL": "eval", "PREDICT": "infer"}
_READ_DIFFERENTLY = {
    "nn.dropout": "TF1 reads its second argument as the share to keep, TF2 as the share to drop",
    "image.resize": "TF1 and TF2 place the pixel centres differently",
    "strings.split": "TF1 returns a sparse tensor, TF2 a ragged one",
    "keras.layers.LSTM": "TF1 and TF2 default to different recurrent activations",
    "keras.layers.GRU": "TF1 and TF2 default to different gates",
}


def rename(family: str, editor: Editor, facts: FileFacts) -> None:
    analyses = editor.module.analyses
    if (_Plan, editor) not in analyses:
        analyses[_Plan, editor] = _Plan(editor, facts).steps
    # Steps point back at their plan: taking them out lets it go without the collector of cycles.
    for step in analyses[_Plan, editor].pop(family, ()):
        step()


class _Plan:
    def __init__(self, editor: Editor, facts: FileFacts) -> None:
        self.editor, self.module, self.facts = editor, editor.module, facts
        self.steps: dict[str, list[Callable[[], None]]] = defaultdict(list)
        self.bindings = Bindings(editor, facts, self.steps)
        self.estimator_uses: list[ast.AST] = []
        self._is_mixed: dict[tuple[str, ast.AST | None], bool] = {}
        self.kept: Counter[str] = Counter()  # Uses by variable that still go through it,
        self.respelled: Counter[str] = Counter()  # and those that no longer do.
        for node, qualified in self.module.references:
            if _is_settled(qualified) and _is_spelled_out(node, qualified):
                self.kept[TF] += 1
            elif catalog.is_tensorflow(qualified):
                self._plan_use(node)
        self.bindings.plan(self.kept, self.respelled)
        self._later(NO_SUCCESSOR, report_placeholders, editor)
        if facts.graph_mode and facts.dialect is Dialect.TF1:
            self._later(NO_SUCCESSOR, report_standalone_keras, editor)
        if facts.estimator and (uses := [*self.bindings.estimator_imports, *self.estimator_uses]):
            self._later(NO_SUCCESSOR, report_estimator, editor, uses[0])

    def _later(self, family: str, step: Callable[..., None], *given: object) -> None:
        self.steps[family].append(partial(step, *given))

    def _chain(self, node: ast.expr) -> tuple[list[ast.expr], str]:
        """A dotted expression from the node that holds TensorFlow on, and what that holds."""
        chain = [node]
        while isinstance(chain[-1], ast.Attribute):
            chain.append(chain[-1].value)
        while not catalog.is_tensorflow(root := self.module.resolve(chain[-1]) or ""):
            chain.pop()
        chain.reverse()
        is_stored = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        return chain[:-1] if is_stored and len(chain) > 1 else chain, root

    def _plan_use(self, node: ast.expr) -> None:
        chain, root = self._chain(node)
        attributes = [link.attr for link in chain[1:] if isinstance(link, ast.Attribute)]
        qualified = ".".join([root, *attributes])
        entry = catalog.lookup(qualified)
        depth = entry.length - root.count(".") - 1
        leaf = chain[max(depth, 0)]
        variable = chain[0].id if isinstance(chain[0], ast.Name) else ""
        qualified = ".".join(qualified.split(".")[: entry.length])
        if root != TF and variable and self._holds_several(chain[0], variable):
            moved = False
        elif entry.is_gone:
            moved = self._plan_missing(qualified, entry, leaf, root, variable)
        elif depth <= 0 and not entry.is_module:
            moved = self._plan_imported_callee(qualified, entry, leaf, depth)
        else:
            moved = self._plan_successor(qualified, entry, leaf, root, attributes[:depth])
        (self.respelled if moved else self.kept)[variable] += 1

    def _holds_several(self, node: ast.AST, variable: str) -> bool:
        """After `net = nets.vgg` in one branch and another net in the next, a use is of either."""
        scopes = self.module.scopes
        key = variable, scopes.owner(variable, node)
        if key not in self._is_mixed:
            held = {self.module.imported_by(binder) for binder in scopes.bindings(variable, node)}
            known = [name for name in held if name and catalog.is_tensorflow(name)]
            self._is_mixed[key] = len({catalog.lookup(name)[1:] for name in known}) > 1
        return self._is_mixed[key]

    def _plan_imported_callee(
        self, qualified: str, entry: Entry, leaf: ast.expr, depth: int
    ) -> bool:
        call = self.module.tree.call_of(leaf)
        if entry.public and call and depth == 0 and self.facts.dialect is Dialect.TF1:
            labels = successors.drift(entry.public, call)
            self._later(family_of(qualified), arguments.write_labels, self.editor, call, labels)
        return False

    def _plan_missing(
        self, qualified: str, entry: Entry, leaf: ast.expr, root: str, variable: str
    ) -> bool:
        if is_guarded(self.module, leaf) or qualified in self.bindings.assigned_attributes:
            return False
        if entry.is_module and self.bindings.drop_alias_later(leaf, qualified):
            return True
        if catalog.lookup(root).is_gone and self.module.scopes.is_bound(variable):
            if catalog.lookup(root).is_module:
                self._later(NO_SUCCESSOR, report_missing, self.editor, qualified, leaf)
            return False
        self._later(NO_SUCCESSOR, report_missing, self.editor, qualified, leaf)
        # Left alone, the name must fail no sooner than it is needed, and be found by the next run.
        held = self.bindings.target_of(root)
        stays = held is not None and held.dotted == root
        is_needed = self.module.tree.call_of(leaf) or not runs_on_import(self.module, leaf)
        if stays and (is_needed or self.facts.dialect is Dialect.TF2):
            return False
        self._later(NO_SUCCESSOR, self._write_placeholder, leaf, qualified)
        return True

    def _write_placeholder(self, leaf: ast.expr, qualified: str) -> None:
        self.editor.replace(leaf, spelling.placeholder(self.editor, qualified, leaf))

    def _plan_successor(
        self, qualified: str, entry: Entry, leaf: ast.expr, root: str, written: list[str]
    ) -> bool:
        family, public = family_of(qualified), entry.public
        if public and catalog.is_estimator(public) and self._plan_estimator(family, public, leaf):
            return True
        held = self.bindings.target_of(root)
        reached = ".".join([held.dotted, *written]) if held else ""
        call = self.module.tree.call_of(leaf)
        if self.bindings.stays(qualified):
            return False
        if public is None:
            assert entry.target is not None
            choice = Choice(entry.target)
        elif layer := self.bindings.checkpoint_layer(public):
            choice = Choice(layer)
        elif self._is_through_v1(reached, public, root, leaf):
            choice = self._choose_in_v1(public, leaf, call)
        else:
            choice = self._choose(qualified, entry, leaf, call)
        if entry.is_module and catalog.is_scattered(qualified) and self._escapes(leaf, "module"):
            self._later(NO_SUCCESSOR, report_scattered, self.editor, qualified, leaf)
        if call and choice.labels:
            self._later(family, arguments.write_labels, self.editor, call, choice.labels)
        if reached == choice.target.dotted or _reaches(held, written, choice.target):
            return False
        if not self.bindings.import_instead(family, leaf, choice.target):
            self._later(family, self._write, leaf, choice)
        return True

    def _is_through_v1(self, reached: str, public: str, root: str, leaf: ast.expr) -> bool:
        plain = catalog.without_v1(reached)
        if plain != reached and plain == Target(TF, public).dotted:
            return True
        return root == V1 and not self.editor.imports.existing(TF, leaf)

    def _choose_in_v1(self, public: str, leaf: ast.expr, call: ast.Call | None) -> Choice:
        """The owner works through `compat.v1` here, which needs no native name."""
        if self.facts.dialect is not Dialect.TF1:
            return Choice(successors.in_v1(public))
        if public == successors.STANDARDIZATION:
            choice = self._choose("", Entry(0, public), leaf, call)
            if choice.target.module != TF:
                return choice
        return Choice(successors.in_v1(public), successors.drift(public, call) if call else [])

    def _choose(
        self, qualified: str, entry: Entry, leaf: ast.expr, call: ast.Call | None
    ) -> Choice:
        module, public, dialect = self.module, entry.public or "", self.facts.dialect
        if ".contrib" in qualified or ".python." in qualified:
            dialect = Dialect.TF1
        elif public == "strings.split" and "tf.strings.split" not in self.facts.first_uses:
            dialect = Dialect.TF2  # An earlier rule wrote it.
        if qualified.endswith("eager.Iterator") and call and not module.scopes.is_bound("iter"):
            return Choice(Target("builtins", "iter"))
        if entry.is_module and dialect is Dialect.TF1 and self._escapes(leaf, public):
            return Choice(successors.in_v1(public))
        if public == "Variable" and self._is_type_test(leaf) and ".contrib" not in qualified:
            return Choice(Target(TF, public))  # Resource variables are no `compat.v1.Variable`.
        if public == "image.ResizeMethod" and self._is_in_tf2_call(leaf):
            dialect = Dialect.TF2
        if call is None or entry.is_module:
            return Choice(successors.for_value(public, entry.is_module, dialect))
        choice = successors.for_call(module, public, call, dialect)
        if dialect is Dialect.UNKNOWN and choice.target.path == public:
            self._plan_doubt(public, call)
        return choice

    def _escapes(self, leaf: ast.expr, public: str) -> bool:
        """A module whose members are picked at run time, as in `getattr(tf.train, name)`."""
        parent = self.module.tree.parents[leaf]
        if catalog.fate(public) == "new" or public.startswith("compat"):
            return False
        if isinstance(parent, ast.Attribute):
            return parent.attr == "__dict__"
        if isinstance(parent, ast.Call) and isinstance(parent.func, ast.Name):
            return bool(public) or parent.func.id == "getattr"
        is_alias = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name)
        return bool(public) and not is_alias

    def _is_in_tf2_call(self, leaf: ast.expr) -> bool:
        calls = (node for node in self.module.tree.ancestors(leaf) if isinstance(node, ast.Call))
        call = next(calls, None)
        return call is not None and (
            any(keyword.arg == "antialias" for keyword in call.keywords)
            or catalog.fate(self.module.api(call.func).removeprefix("tf.")) == "new"
        )

    def _is_type_test(self, leaf: ast.expr) -> bool:
        parent = self.module.tree.parents[leaf]
        parent = self.module.tree.parents[parent] if isinstance(parent, ast.Tuple) else parent
        match parent:
            case ast.Call(ast.Name("isinstance" | "issubclass")) | ast.arg() | ast.FunctionDef():
                return True
        return False

    def _plan_doubt(self, public: str, call: ast.Call) -> None:
        if public in _READ_DIFFERENTLY and (public != "nn.dropout" or len(call.args) > 1):
            message = (
                f"tf.{public} keeps its TF2 meaning, because nothing shows that this is TF1 code: "
                f"{_READ_DIFFERENTLY[public]}."
            )
            fix = f"If this was written for TF1, call tf.compat.v1.{public}."
            family = family_of(f"{TF}.{public}")
            self._later(family, self.editor.report, family, call, Status.CHANGED, message, fix)

    def _plan_estimator(self, family: str, public: str, leaf: ast.expr) -> bool:
        """Code that never calls an Estimator must still import on a TensorFlow without one."""
        module = self.module
        parent = module.tree.parents[leaf]
        mode = _MODE_KEYS.get(getattr(parent, "attr", "")) if public.endswith(".ModeKeys") else None
        on_import = runs_on_import(module, leaf) and not module.tree.call_of(leaf)
        if mode and (on_import or not self.facts.estimator):
            self._later(family, self.editor.replace, parent, spelling.quoted(module, mode, leaf))
            return True
        self.estimator_uses.append(leaf)
        is_base = isinstance(parent, ast.ClassDef | ast.arguments)
        if on_import and is_base:
            self._later(family, self._write_placeholder, leaf, successors.in_v1(public).dotted)
        return on_import and is_base

    def _write(self, leaf: ast.expr, choice: Choice) -> None:
        editor, target = self.editor, choice.target
        text = target.path if target.module == "builtins" else self.bindings.spell(target, leaf)
        editor.replace(leaf, text)
        if choice.dtype:
            end = self.module.span(self.module.tree.parents[leaf])[1] - 1
            editor.replace((end, end), f", {editor.imports.tf(leaf)}.{choice.dtype}")


def _reaches(held: Target | None, written: list[str], target: Target) -> bool:
    """tf-slim offers most of its modules as attributes too."""
    if held is None or not held.module.startswith("tf_slim"):
        return False
    return catalog.in_slim(held, written) == catalog.in_slim(target, [])


@cache
def _is_settled(qualified: str) -> bool:
    """Most names are the same in both versions, and need no closer look."""
    public = qualified.removeprefix(f"{TF}.")
    return (
        public != qualified
        and catalog.fate(public) == "same"
        and not catalog.lookup(qualified).is_module
        and catalog.signatures(public) is None
        and successors.for_value(public, False, Dialect.TF1) == Target(TF, public)
        and not public.startswith("keras")
    )


def _is_spelled_out(node: ast.AST, qualified: str) -> bool:
    """Written from the root, and not through an alias that may itself change."""
    return (dotted(node) or "").partition(".")[2] == qualified.partition(".")[2]
