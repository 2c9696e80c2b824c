"""Writes new code at one place: its names, its libraries, and chains of dataset methods."""

from collections.abc import Iterable

from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.syntax import layout
from tfmigrate.codemods.syntax.builtin_names import is_builtin
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.expressions import filled, is_dotted
from tfmigrate.codemods.syntax.naming import FreshNames
from tfmigrate.codemods.syntax.wrapping import plain_length, wrapped

from ..describe.segment import Flag, Shuffle, Size

_SHORT = 50  # Characters of an expression that needs no variable.


def is_short(code: str) -> bool:
    return plain_length(code) <= _SHORT


class Pen:
    """Each library is imported only once it is asked for."""

    def __init__(self, editor: Editor, at: Place, names: FreshNames) -> None:
        self.editor, self.at, self.fresh = editor, at, names.take
        self.unit = layout.indent_unit(at.module)
        self.indent = layout.indent_of(at.module, at.statement)
        self.written: list[str] = []  # The statements written so far.
        self.unedited = Editor(at.module).preview()

    @property
    def tf(self) -> str:
        return self.editor.imports.tf(self.at.node)

    @property
    def v1(self) -> str:
        return self.editor.imports.v1(self.at.node)

    @property
    def slim(self) -> str:
        imports, at = self.editor.imports, self.at.node
        return imports.existing("tensorflow.contrib.slim", at) or imports.name_for("tf_slim", at)

    def shim(self, module: str) -> str:
        return self.editor.imports.name_for(f"tfmigrate_compat.{module}", self.at.node)

    def builtin(self, name: str) -> str:
        """Python's own `len` or `list`, also where the owner uses that name for something else."""
        if is_builtin(self.at.module, name, self.at.node):
            return name
        return f"{self.editor.imports.name_for('builtins', self.at.node)}.{name}"

    def call(self, builtin: str, code: str, when: bool = True) -> str:
        """The code as the argument of a built-in function, or else by itself."""
        return f"{self.builtin(builtin)}({code})" if when else code

    def string(self, text: str) -> str:
        return self.editor.string(text, self.at.node)

    def size(self, size: Size | None) -> str:
        """tf.data takes no floats or int32 tensors, as the queues did."""
        if size is None:
            return ""
        if size.is_float:
            whole = self.call("int", size.code)
            return filled("{} and {}", size.code, whole) if size.may_be_none else whole
        return f"{self.tf}.cast({size.code}, {self.tf}.int64)" if size.is_tensor else size.code

    def assign(self, code: str, *wishes: str) -> str:
        """Writes a statement that gives the code to a new variable, and returns its name."""
        name = self.fresh(*wishes)
        self.written.append(f"{name} = {code}")
        return name

    def wrapped(self, lines: Iterable[str]) -> list[str]:
        return [row for line in lines for row in wrapped(line, self.indent, self.unit)]


class Chain:
    """A dataset expression, built one method at a time and laid out as statements."""

    def __init__(self, pen: Pen, start: str, name: str) -> None:
        """`name` is the variable that its statements assign."""
        self.pen, self._start, self._name = pen, start, name
        self._methods: list[str] = []

    def then(self, method: str, when: Flag = True, otherwise: str = "") -> None:
        if when is True:
            self._methods.append(method)
        elif when:
            step = f"{self.pen.unit}{self.assign()} = {self._name}."
            self.pen.written += [f"if {when}:", step + method]
            self.pen.written += ["else:", step + otherwise] if otherwise else []

    def shuffle(self, shuffle: Shuffle | None) -> None:
        if shuffle:
            seed = f", seed={shuffle.seed}" if shuffle.seed else ""
            self.then(f"shuffle({self.pen.size(shuffle.capacity)}{seed})", shuffle.when)

    def prefetch(self) -> None:
        self.then(f"prefetch({self.pen.tf}.data.AUTOTUNE)")

    def assign(self, name: str | None = None) -> str:
        """Writes what has been chained so far to the variable, and returns its name."""
        name, pen = name or self._name, self.pen
        if self._methods or self._start != name:
            line = f"{name} = {'.'.join([self._start, *self._methods])}"
            fits = max(len(pen.indent), 12) + len(line) <= layout.WIDTH and len(self._methods) < 4
            if fits or not self._methods:
                pen.written.append(line)
            else:
                parts = [self._start, *(f".{method}" for method in self._methods)]
                if is_dotted(self._start):
                    parts[:2] = [parts[0] + parts[1]]
                pen.written += [f"{name} = (", *(pen.unit + part for part in parts), ")"]
        self._start, self._methods = name, []
        return name

    def value(self) -> str:
        """An expression for the dataset; a statement is written only if it needs one."""
        return self._start if not self._methods and is_short(self._start) else self.assign()
