"""Takes each `invoke` of a TensorFlow Lite interpreter as an evaluation."""

from __future__ import annotations

from typing import Any

from ..patching import after_import, replace
from . import closeness
from .recording import storable
from .steps import EVALUATION, Steps, Value


def install(steps: Steps) -> None:
    def invoke(real: Any, interpreter: Any) -> None:
        def values(details: list[Any], nature: str) -> list[Value]:
            arrays = [(d["name"], interpreter.get_tensor(d["index"])) for d in details]
            return [Value(name, None, storable(array), nature) for name, array in arrays]

        step = steps.begin(EVALUATION, can_train=False)
        step.compare("feed", values(interpreter.get_input_details(), closeness.GIVEN))
        real(interpreter)
        step.compare("fetch", values(interpreter.get_output_details(), closeness.COMPUTED))
        step.end()

    module = "tensorflow.lite.python.interpreter"
    after_import(module, lambda lite: replace(lite.Interpreter, "invoke", invoke))
