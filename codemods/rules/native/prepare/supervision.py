"""Parts a Supervisor, a monitored Session or slim's loop into a Session and its checkpoints."""

import ast
from collections.abc import Collection

from tfmigrate.codemods.analysis.arguments import given_values, is_constant
from tfmigrate.codemods.analysis.place import Place

from ..study.code import ProgramCode
from ..study.obstacles import Why, refuse, require
from ..study.roles import Role
from ..write.desk import Desk, fitted

# On one machine, these only say how the Session starts.
_IDLE = {"graph", "config", "session_config", "init_op", "local_init_op", "startup_delay_steps"}
_IDLE |= {"recovery_wait_secs", "stop_grace_secs", "log_step_count_steps", "max_wait_secs"}
_DEFAULTS: dict[str, tuple[object, ...]] = {"is_chief": (True,), "master": ("",)}
_OF_SUPERVISOR = {"logdir", "saver", "global_step", "init_fn", "summary_writer"}
_OF_SUPERVISOR |= {"save_model_secs", "save_summaries_secs", "checkpoint_basename"}
_MEMBERS = {"saver", "global_step", "summary_writer", "save_path", "should_stop", "request_stop"}
_MEMBERS |= {"stop", "coord"}
_OF_MONITOR = {"checkpoint_dir", "save_checkpoint_secs", "save_checkpoint_steps"}
_OF_MONITOR |= {"save_summaries_steps"}
_OF_LOOP = {"logdir", "number_of_steps", "log_every_n_steps", "save_interval_secs"}
_OF_LOOP |= {"saver", "global_step", "init_fn", "summary_writer", "save_summaries_secs"}


def spell_out_supervision(desk: Desk, code: ProgramCode) -> None:
    for call in code.calls_of(Role.OUTDATED):
        match call.called_api:
            case "tf.train.Supervisor":
                _Supervised(desk, code, call, ()).supervisor()
            case "tf.train.MonitoredTrainingSession":
                _Supervised(desk, code, call, ("master", "is_chief", "checkpoint_dir")).monitor()
            case "slim.learning.train":
                _Supervised(desk, code, call, ("train_op", "logdir")).loop()


class _Supervised:
    def __init__(self, desk: Desk, code: ProgramCode, call: Place, leading: tuple[str, ...]):
        self._desk, self._program, self._call = desk, code, call
        self._editor = desk.editor(call)
        self._given = _arguments(call, leading)

    def supervisor(self) -> None:
        summaries = self._summaries()
        settings = self._settings(_OF_SUPERVISOR) + self._summarize(summaries)
        self._replace("Checkpointer", settings)
        for member in self._members(self._call):
            self._use(member)

    def loop(self) -> None:
        step = f"lambda: {self._run(self._copy(self._given.pop('train_op')))}"
        summaries = self._summaries()
        self._replace("train", [step, *self._settings(_OF_LOOP), *self._summarize(summaries)])

    def monitor(self) -> None:
        call, item, editor = self._call, self._call.parent, self._editor
        session = getattr(item, "optional_vars", None)
        require(isinstance(session, ast.Name), Why.SESSION_USE, call)
        assert session
        summaries = self._summaries("checkpoint_dir", "save_summaries_steps")
        limits, name = self._limits(), self._desk.local_name(call, "monitor")
        settings = ", ".join(self._settings(_OF_MONITOR) + limits)
        made = f"{name} = {self._desk.support(call)}.Monitor({settings})"
        editor.statements.before(call.statement, *fitted(made, call))
        self._open(call, f"{name}.running()")
        for member in self._members(call.at(session)):
            use = member.at(member.parent or member.node)
            if use.called_method == "should_stop" and member.body is call.body:
                editor.replace(use.receiver.node, name)
            elif use.called_method == "run" and summaries:
                self._log(use, name, summaries)

    def _log(self, run: Place, monitor: str, summaries: str) -> None:
        """Any run could be the one that also fetched the summaries, so there may be one only."""
        runs = [call for call in self._program.calls if call.called_method in ("run", "eval")]
        require(runs == [run] and run.body is self._call.body, Why.SUMMARIES, self._call)
        self._editor.rewrite(run.arguments[0].node, f"[{{}}, {summaries}]", run.arguments[0].node)
        self._editor.rewrite(run.node, f"{monitor}.logged(*{{}})", run.node)

    def _limits(self) -> list[str]:
        """The arguments of a `StopAtStepHook`, which is the one hook that needs no run."""
        given = self._given.pop("hooks", None)
        hooks = self._program.values.origin(given) if given else None
        if given is None or is_constant(given.node, None):
            return []
        if not hooks or not isinstance(hooks.node, ast.List) or hooks.body is not given.body:
            refuse(Why.ARGUMENT, given, "hooks")
        require(not self._program.values.may_change(hooks), Why.ARGUMENT, given, "hooks")
        limits = []
        for hook in map(hooks.at, hooks.node.elts):
            require(hook.called_api == "tf.train.StopAtStepHook", Why.ARGUMENT, hook, "hooks")
            bound = _arguments(hook, ("num_steps", "last_step"))
            limits += [f"{key}={self._copy(value)}" for key, value in bound.items()]
        if hooks != given:
            self._editor.statements.remove(hooks.statement)
        return limits

    def _members(self, made: Place) -> list[Place]:
        """Each attribute that is read of the object."""
        attributes = (p for p in self._program.places if isinstance(p.node, ast.Attribute))
        origins = self._program.values.origins
        return [p for p in attributes if made in origins(p.at(vars(p.node)["value"]))]

    def _use(self, member: Place) -> None:
        assert isinstance(member.node, ast.Attribute)
        editor, call = self._desk.editor(member), member.at(member.parent or member.node)
        owner, name = editor.preview().expression(member.node.value), member.node.attr
        if name in ("managed_session", "prepare_or_wait_for_session"):
            for key, value in _arguments(call, ("master",)).items():
                self._require_idle(key, value)
            if name == "managed_session":
                self._open(call, f"{owner}.running()")
            else:
                editor.statements.before(call.statement, f"{owner}.start()")
                editor.replace(call.node, f"{self._desk.v1(call)}.Session()")
        elif name == "start_queue_runners" and call.parent is call.statement:
            editor.statements.remove(call.statement)
        elif name == "summary_computed" and isinstance(call.node, ast.Call):
            editor.rename(member.node, "write_summary")
            editor.arguments(call.node).remove(call.node.args[0])
        else:
            require(name in _MEMBERS, Why.MEMBER, member, name)

    def _open(self, call: Place, running: str) -> None:
        require(isinstance(call.parent, ast.withitem), Why.SESSION_USE, call)
        editor, items = self._desk.editor(call), []
        for item in vars(call.statement)["items"]:
            code = editor.preview().expression
            opened = f"{running}, {self._desk.v1(call)}.Session()"
            value = opened if item is call.parent else code(item.context_expr)
            items.append(f"{value} as {code(item.optional_vars)}" if item.optional_vars else value)
        editor.set_header(call.statement, f"with {', '.join(items)}:")

    def _summaries(self, folder: str = "logdir", period: str = "save_summaries_secs") -> str:
        """The variable with the summaries that were written unasked, if any were."""
        given, call = self._given.pop("summary_op", None), self._call
        off = (self._given.get(key) for key in (period, "summary_writer", folder))
        if any(value and is_constant(value.node, None, 0) for value in (given, *off)):
            return ""
        if given:
            return self._copy(given)
        adding = (call.called_api for call in self._program.calls_of(Role.ADD))
        if folder not in self._given or not any("summary" in api for api in adding):
            return ""
        name = self._desk.local_name(call, "summaries", "all_summaries")
        merging = f"{name} = {self._desk.v1(call)}.summary.merge_all()"
        self._editor.statements.before(call.statement, merging)
        return name

    def _summarize(self, summaries: str) -> list[str]:
        return [f"summarize=lambda: {self._run(summaries)}"] if summaries else []

    def _run(self, fetch: str) -> str:
        return f"{self._desk.v1(self._call)}.get_default_session().run({fetch})"

    def _settings(self, kept: Collection[str]) -> list[str]:
        for key in self._given.keys() - kept:
            self._require_idle(key, self._given[key])
        return [f"{key}={self._copy(value)}" for key, value in self._given.items() if key in kept]

    def _require_idle(self, key: str, value: Place) -> None:
        origins = self._program.values.origins(value)
        is_default = all(is_constant(o.node, *_DEFAULTS.get(key, (None,))) for o in origins)
        is_start = "init_op" not in key or self._program.makers(value) == {Role.INITIALIZER}
        require((key in _IDLE and is_start) or is_default, Why.ARGUMENT, value, key)

    def _copy(self, value: Place) -> str:
        return self._editor.preview().expression(value.node)

    def _replace(self, name: str, arguments: list[str]) -> None:
        support = self._desk.support(self._call)
        self._editor.replace_wrapping(self._call.node, f"{support}.{name}({', '.join(arguments)})")


def _arguments(call: Place, leading: tuple[str, ...]) -> dict[str, Place]:
    given = given_values(call.node, leading) if isinstance(call.node, ast.Call) else None
    if given is None:
        refuse(Why.NO_FORM, call, call.called_api or call.called_method)
    return {key: call.at(value) for key, value in given.items()}
