"""Plans every change of name in one file.

An import or alias is re-pointed at the closest successor of what it held. A use through it stays as
written if it then reaches its own successor, and is spelled afresh if not.
"""

import ast
from functools import cache, cached_property
from typing import NamedTuple

from tfmigrate.codemods.analysis.apis import catalog
from tfmigrate.codemods.analysis.apis.catalog import TF, V1, Entry, Target
from tfmigrate.codemods.analysis.guards import is_for_one_tensorflow, is_guarded
from tfmigrate.codemods.analysis.programs.evidence import Weight
from tfmigrate.codemods.findings import Dialect, Status
from tfmigrate.codemods.syntax.builtin_names import builtin_called, is_builtin
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.module import Module
from tfmigrate.codemods.syntax.scopes import Function

from . import missing, questions, successors
from .bindings import Bindings
from .reviewed import CASTS
from .steps import NO_SUCCESSOR, TF_NAMES, PendingEdits, Surroundings, note_rename, rule_for, short
from .successors import Choice

_MODE_KEYS = {"TRAIN": "train", "EVAL": "eval", "PREDICT": "infer"}


class _Use(NamedTuple):
    """The start of a dotted expression, as far as the tables know it."""

    node: ast.expr
    call: ast.Call | None  # Of that node.
    qualified: str
    entry: Entry
    held: str  # What the variable, or the attribute of another file, that it starts with holds.
    written: list[str]  # The attributes after that.


@cache
def is_settled(qualified: str) -> bool:
    """Whether the name is the same in both versions, as most are, and needs no closer look."""
    public = qualified.removeprefix(f"{TF}.")
    return (
        public != qualified
        and catalog.fate(public) == "same"
        and not catalog.lookup(qualified).is_module
        and catalog.signatures(public) is None
        and successors.for_value(public, False, Dialect.TF1) == Target(TF, public)
        and not public.startswith("keras")
    )


@cache
def _known_start(qualified: str, held: str) -> tuple[Entry, str, list[str]]:
    entry = catalog.lookup(qualified)
    parts = qualified.split(".")[: entry.length]
    return entry, ".".join(parts), parts[held.count(".") + 1 :]


class Renaming:
    def __init__(self, editor: Editor, around: Surroundings) -> None:
        self._editor, self._module, self._around = editor, editor.module, around
        self.steps = steps = PendingEdits(list)
        self._bindings = Bindings(editor, around, steps)
        self._is_mixed: dict[tuple[str, ast.AST | None], bool] = {}
        for node, qualified in self._module.references:
            if catalog.is_tensorflow(qualified):
                self._plan_reference(node, qualified)
            elif qualified == f"{missing.REMOVED}.name":
                steps.add(NO_SUCCESSOR, missing.report_placeholder, editor, node)
        self._bindings.plan()

    def _plan_reference(self, node: ast.Name | ast.Attribute, qualified: str) -> None:
        chain: list[ast.expr] = [node]  # `a.b.c`, `a.b`, `a`.
        while isinstance(chain[-1], ast.Attribute):
            chain.append(chain[-1].value)
        if len(chain) > qualified.count(".") and is_settled(qualified):
            self._bindings.kept.add(TF)  # Written from the root, and so not through an alias.
            return
        while not catalog.is_tensorflow(held := self._module.resolve(chain[-1]) or ""):
            chain.pop()
        if type(node.ctx) is not ast.Load and len(chain) > 1:
            qualified = qualified.rpartition(".")[0]
        entry, known, written = _known_start(qualified, held)
        leaf, variable = chain[-1 - len(written)], getattr(chain[-1], "id", "")
        use = _Use(leaf, self._module.tree.call_of(leaf), known, entry, held, written)
        is_tf2 = self._around.dialect is Dialect.TF2
        is_for_tf1 = is_tf2 and is_for_one_tensorflow(self._module, node)
        if is_for_tf1 or self._bindings.stays(qualified) or self._holds_several(variable, use):
            is_bypassed = False
        elif (whole := missing.WHOLE_FAMILIES.get(known)) and self._escapes(leaf):
            self.steps.add(rule_for(known), self._write, use, Choice(Target(whole)))
            is_bypassed = True
        elif entry.is_gone:
            is_bypassed = self._plan_missing(use, variable)
        elif use.written or (entry.is_module and known == held):
            is_bypassed = self._plan_successor(use)
        else:
            is_bypassed, is_tf1 = False, self._around.dialect is Dialect.TF1
            if use.call and known == held and entry.public and is_tf1:
                self._plan_labels(use, successors.drift(entry.public, use.call))
            elif known == held and entry.public and self._dialect(use, "") is Dialect.UNKNOWN:
                difference = questions.difference(self._module, entry.public, use.call)
                self._plan_question(use.node, None if known.startswith(V1) else difference)
        (self._bindings.bypassed if is_bypassed else self._bindings.kept).add(variable)

    def _holds_several(self, variable: str, use: _Use) -> bool:
        """After `net = nets.vgg` in one branch and another net in the next, a use is of either."""
        module = self._module
        if use.held == TF or module.scopes.is_bound_once(variable):
            return False
        key = variable, module.scopes.owner(variable, use.node)
        if key not in self._is_mixed:
            held = map(module.imported_by, module.scopes.bindings(variable, use.node))
            known = [name for name in held if name and catalog.is_tensorflow(name)]
            self._is_mixed[key] = len({catalog.lookup(name)[1:] for name in known}) > 1
        return self._is_mixed[key]

    @cached_property
    def _supplied(self) -> set[str]:
        """Names that the file supplies itself, as in `tf.mul = tf.multiply`."""
        return {name for node, name in self._module.references if type(node.ctx) is ast.Store}

    def _plan_missing(self, use: _Use, variable: str) -> bool:
        """Returns whether the use no longer goes through its variable."""
        module, node, name = self._module, use.node, use.qualified
        if is_guarded(module, node) or name in self._supplied:
            return False
        if use.entry.is_module and self._bindings.drop_alias_later(node, name):
            return True
        holder = catalog.lookup(use.held)
        has_placeholder = holder.is_gone and module.scopes.is_bound(variable)
        if holder.is_module or not has_placeholder:
            self.steps.add(NO_SUCCESSOR, missing.report_missing, self._editor, name, node)
        # Left alone, the name must fail no sooner than it is needed, and be found by the next run.
        held = self._bindings.target_of(use.held)
        can_wait = use.call or not _runs_on_import(module, node)
        is_harmless = can_wait or self._around.dialect is Dialect.TF2
        if has_placeholder or (held and held.dotted == use.held and is_harmless):
            return False
        self.steps.add(NO_SUCCESSOR, self._write_placeholder, node, name)
        return True

    def _plan_successor(self, use: _Use) -> bool:
        """Returns whether the use no longer goes through its variable."""
        public, held = use.entry.public, self._bindings.target_of(use.held)
        if public == "estimator.ModeKeys" and self._plan_mode(use):
            return True
        reached = held.member(*use.written) if held else None
        if public is None:
            assert use.entry.target is not None
            choice = Choice(use.entry.target)
        elif layer := self._bindings.checkpoint_layer(public):
            choice = Choice(layer)
        elif self._is_through_v1(use, public, reached):
            choice = self._choose_in_v1(use, public)
        else:
            choice = self._choose(use, public)
        if use.entry.is_module and catalog.is_scattered(use.qualified) and self._escapes(use.node):
            report = missing.report_scattered
            self.steps.add(NO_SUCCESSOR, report, self._editor, use.qualified, use.node)
        self._plan_labels(use, choice.labels)
        # `python` and `core` can still be imported, but are no attributes of `tensorflow`.
        is_hidden = use.held == TF and choice.target.module.startswith(f"{TF}.")
        if reached and catalog.are_same(reached, choice.target) and not is_hidden:
            return False
        self.steps.add(rule_for(use.qualified), self._write, use, choice)
        return True

    def _is_through_v1(self, use: _Use, public: str, reached: Target | None) -> bool:
        if reached and reached.dotted == successors.in_v1(public).dotted:
            return True
        return use.held == V1 and not self._editor.imports.existing(TF, use.node)

    def _choose_in_v1(self, use: _Use, public: str) -> Choice:
        """The owner works through `compat.v1` here, which needs no native name."""
        is_tf1 = self._around.dialect is Dialect.TF1
        is_changed = is_tf1 and public == successors.STANDARDIZATION
        if is_changed and (choice := self._choose(use, public)).target.module != TF:
            return choice
        labels = successors.drift(public, use.call) if is_tf1 and use.call else ()
        return Choice(successors.in_v1(public), labels)

    def _choose(self, use: _Use, public: str) -> Choice:
        module, (node, call, qualified, entry, *_) = self._module, use
        dialect = self._dialect(use, public)
        if call and qualified.endswith("eager.Iterator") and is_builtin(module, "iter", node):
            return Choice(Target("builtins", "iter"))
        if entry.is_module and dialect is Dialect.TF1 and self._escapes(node, public):
            return Choice(successors.in_v1(public))
        if getattr(module.tree.parents[node], "attr", "") == "from_sparse_tensor_slices":
            return Choice(successors.in_v1(public))  # TF2's Dataset lacks only this constructor.
        if public == "Variable" and ".contrib" not in qualified and _is_type_test(module, node):
            return Choice(Target(TF, public))  # Resource variables are no `compat.v1.Variable`.
        if call is None or entry.is_module:
            if dialect is Dialect.UNKNOWN and not self._bindings.alias_of(node):
                self._plan_question(node, questions.difference(module, public, None))
            return Choice(successors.for_value(public, entry.is_module, dialect))
        if rule_for(qualified) == TF_NAMES and questions.needs_more(
            self._around.ruling, public, call
        ):
            dialect = Dialect.UNKNOWN
        if public == "nn.dropout" and len(call.args) > 1 and rule_for(qualified) == TF_NAMES:
            dialect = self._dropout_dialect(call, dialect)
        if dialect is Dialect.UNKNOWN:
            self._plan_question(node, questions.difference(module, public, call))
        if public in CASTS and self._around.names_casts:  # `tf.cast` gives its op another name.
            return Choice(successors.in_v1(public))
        return successors.for_call(module, public, call, dialect)

    def _dropout_dialect(self, call: ast.Call, dialect: Dialect) -> Dialect:
        """The argument is evidence too, unless the version is beyond doubt."""
        around, ruling = self._around, self._around.ruling
        is_migrated = dialect is Dialect.TF2 and not ruling.evidence
        is_tf2 = is_migrated or (dialect is Dialect.TF2 and ruling.weight == Weight.PROOF)
        if is_tf2 or dialect is around.answer is not Dialect.UNKNOWN:
            return dialect
        shown, is_sure = successors.dropout_dialect(call.args[1], dialect, around.upgrade)
        if is_sure or shown is Dialect.UNKNOWN:
            return shown
        if shown is not dialect:
            return around.answer
        self.steps.add(TF_NAMES, self._note_doubt, call)
        return shown

    def _plan_question(self, node: ast.expr, difference: str | None) -> None:
        if difference:
            ruling = self._around.ruling
            self.steps.add(TF_NAMES, questions.ask, self._editor, node, difference, ruling)

    def _dialect(self, use: _Use, public: str) -> Dialect:
        if rule_for(use.qualified) != TF_NAMES:
            return Dialect.TF1
        if public == "strings.split" and "tf.strings.split" not in self._around.first_uses:
            return Dialect.TF2  # An earlier rule wrote it.
        if public == "image.ResizeMethod" and _is_in_tf2_call(self._module, use.node):
            return Dialect.TF2
        is_written_now = (
            self._module.api(_whole(self._module, use.node)) not in self._around.read_uses
        )
        if is_written_now and self._around.dialect is Dialect.TF2:
            return self._around.origin  # The earlier rules write TF 1.15.
        return self._around.dialect

    def _escapes(self, node: ast.expr, public: str = "a module") -> bool:
        """Whether a module's members are picked at run time, as in `getattr(tf.train, name)`."""
        parent = self._module.tree.parents[node]
        if catalog.fate(public) == "new" or public.startswith("compat"):
            return False
        if isinstance(parent, ast.Attribute):
            return parent.attr == "__dict__"
        is_passed_on = bool(public) and not self._bindings.alias_of(node)
        return is_passed_on or builtin_called(self._module, parent) == "getattr"

    def _plan_mode(self, use: _Use) -> bool:
        """A program that only compares modes needs no Estimator package."""
        parent = self._module.tree.parents[use.node]
        key = getattr(parent, "attr", "")
        if is_plain := key in _MODE_KEYS and not self._around.has_estimator:
            self.steps.add(rule_for(use.qualified), self._write_mode, parent, key)
        return is_plain

    def _plan_labels(self, use: _Use, labels: successors.Labels) -> None:
        for argument, keyword in labels:
            self.steps.add(rule_for(use.qualified), self._write_label, use, argument, keyword)

    def _write(self, use: _Use, choice: Choice) -> None:
        editor, call = self._editor, use.call
        note_rename(editor, use.node, use.qualified, choice.target.dotted)
        if not (call and choice.dtype):
            self._bindings.write(use.node, choice.target)
            return
        dtype = f"{editor.imports.tf(call)}.{choice.dtype}"
        if call.lineno == call.end_lineno:  # It has no layout to keep, which spares libcst.
            cast = self._bindings.spell(choice.target, call)
            editor.rewrite(call, "{}({}, {})", cast, call.args[0], dtype)
        else:
            self._bindings.write(use.node, choice.target)
            editor.arguments(call).add(dtype)

    def _write_label(self, use: _Use, argument: ast.expr | ast.keyword, keyword: str) -> None:
        assert use.call is not None
        if isinstance(argument, ast.keyword):
            self._editor.rename(argument, keyword)
        else:
            self._editor.arguments(use.call).label(argument, keyword)
        message = f"{short(use.qualified)} now takes this argument as {keyword}=."
        self._editor.report(use.node, Status.CONVERTED, message)

    def _write_mode(self, node: ast.expr, key: str) -> None:
        self._editor.replace(node, self._editor.string(_MODE_KEYS[key], node))
        note_rename(self._editor, node, f"ModeKeys.{key}", repr(_MODE_KEYS[key]))

    def _write_placeholder(self, node: ast.expr, qualified: str) -> None:
        self._editor.replace(node, missing.placeholder(self._editor, qualified, node))

    def _note_doubt(self, call: ast.Call) -> None:
        message = (
            "tf.nn.dropout keeps its TF1 meaning, though this looks like a rate: "
            f"{questions.READ_DIFFERENTLY['nn.dropout']}."
        )
        fix = "If this was written for TF2, call tf.compat.v2.nn.dropout."
        self._editor.report(call, Status.CHANGED, message, fix)


def _whole(module: Module, node: ast.AST) -> ast.AST:
    """`a.b.c` for the `a.b` in it."""
    while isinstance(parent := module.tree.parents[node], ast.Attribute):
        node = parent
    return node


def _runs_on_import(module: Module, node: ast.AST) -> bool:
    scope = module.scopes.of(node)
    while not isinstance(scope, Function | ast.Lambda | ast.Module):
        scope = module.scopes.of(scope)
    return isinstance(scope, ast.Module)


def _is_in_tf2_call(module: Module, node: ast.expr) -> bool:
    call = next((n for n in module.tree.ancestors(node) if isinstance(n, ast.Call)), None)
    return call is not None and (
        any(keyword.arg == "antialias" for keyword in call.keywords)
        or catalog.fate(module.api(call.func).removeprefix("tf.")) == "new"
    )


def _is_type_test(module: Module, node: ast.expr) -> bool:
    parent = module.tree.parents[node]
    parent = module.tree.parents[parent] if isinstance(parent, ast.Tuple) else parent
    is_annotation = isinstance(parent, ast.arg | ast.FunctionDef)
    return is_annotation or builtin_called(module, parent) in ("isinstance", "issubclass")
