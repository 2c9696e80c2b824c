"""`python -m libcst.tool codemod -x tfmigrate.MigrateCommand FILE`."""

import argparse
from pathlib import Path

import libcst as cst
from libcst.codemod import CodemodCommand

from tfmigrate.codemods.analysis.programs.usage import LIBRARY_START_UP, START_UP
from tfmigrate.codemods.engine.background import Knowledge
from tfmigrate.codemods.engine.rewrite import Rewrite, rewrite_sources
from tfmigrate.codemods.findings import Finding, Status
from tfmigrate.errors import CommandError
from tfmigrate.history import History
from tfmigrate.layout import SHIM, real
from tfmigrate.reading.discovery import Inputs, gather
from tfmigrate.reading.source_file import of_text
from tfmigrate.reading.workspace import locate
from tfmigrate.shim.modules import imported_by

_WHOLE_RUN = "Run `tfmigrate rewrite` on the project's folder."


class MigrateCommand(CodemodCommand):
    """Migrates one file with the engine of `tfmigrate rewrite`, and warns of what takes more."""

    DESCRIPTION = "Migrate a TensorFlow 1 file to current TensorFlow and tf.data."

    @staticmethod
    def add_args(arg_parser: argparse.ArgumentParser) -> None:
        # libcst would run black, which would bury the migration in the diff, or is not installed.
        arg_parser.set_defaults(no_format=True)
        arg_parser.add_argument(
            "--run-formatter",
            dest="no_format",
            action="store_false",
            help="Pass the result through libcst's formatter.",
        )

    def transform_module_impl(self, tree: cst.Module) -> cst.Module:
        name, inputs, known = self._surroundings()
        file = inputs.files[name] = of_text(name, tree.code)
        done = rewrite_sources(inputs.texts, read_only=inputs.files.keys() - {name}, known=known)
        for finding in done.findings:
            if finding.status is Status.ERROR:
                raise CommandError(_described(finding))

        if name in done.changed and (needed := _new_shim_modules(done, name)):
            # Half a migration could hide from a later run that this was TensorFlow 1 code.
            self.warn(f"This file is unchanged, since it needs {SHIM} ({needed}). {_WHOLE_RUN}")
            return tree
        for finding in done.findings:
            if finding.status is not Status.CONVERTED:
                self.warn(_described(finding))
        if done.outlines[name].uses & {START_UP, LIBRARY_START_UP} and not self._has_start_up():
            self.warn(f"This file now imports {SHIM}, which is not here yet. {_WHOLE_RUN}")
        others = done.graph.programs_with([name]) - {name}
        if users := sorted(path for path in others if done.outlines[path].usage.names):
            self.warn(f"This file runs with {', '.join(users)}, not migrated here. {_WHOLE_RUN}")
        if name not in done.changed:
            return tree
        config = cst.PartialParserConfig(encoding=tree.encoding)
        return cst.parse_module(file.spelled(done.changed[name]), config)

    def _has_start_up(self) -> bool:
        folders = Path(self.context.filename or "main.py").absolute().parents
        return any((folder / SHIM / "libraries").is_dir() for folder in folders)

    def _surroundings(self) -> tuple[str, Inputs, Knowledge]:
        """The file's name in its project, and the files that imports connect to it."""
        path = real(Path(self.context.filename or "main.py"))
        if not (self.context.filename and path.is_file() and path.suffix == ".py"):
            return "main.py", Inputs(), Knowledge()
        project = locate([path])
        inputs = gather(project, [])
        return project.name(path), inputs, History(project, inputs).knowledge()


def _new_shim_modules(done: Rewrite, name: str) -> str:
    before = imported_by(done.before_pipelines.first_outlines[name])
    added = {file.partition("/")[0] for file in imported_by(done.outlines[name]) - before}
    added -= {"__init__.py", "libraries", "tf1"}  # Nearly every file needs the start-up call.
    return ", ".join(sorted(file.removesuffix(".py") for file in added))


def _described(finding: Finding) -> str:
    return f"line {finding.line} [{finding.rule}] {finding.message} {finding.fix}".rstrip()
