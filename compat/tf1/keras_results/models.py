"""What Keras's models could do."""

from typing import Any

from tf_keras.src.engine import data_adapter
from tf_keras.src.engine.sequential import Sequential

from ...tf1_models import predict_classes
from ..patching import wrap


def _predict_proba(model: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    return model.predict(x, batch_size=batch_size, verbose=verbose)


def _class_weights(original: Any, class_weight: Any) -> Any:
    """Eager code too could give a list, which counted for nothing."""
    return original(class_weight) if isinstance(class_weight, dict) else lambda *batch: batch


def restore() -> None:
    wrap(data_adapter, "_make_class_weight_map_fn", _class_weights)
    Sequential.predict_classes, Sequential.predict_proba = predict_classes, _predict_proba
