"""What Keras's models could do, and what they logged."""

from typing import Any

from tf_keras.src.engine.sequential import Sequential

from ...tf1_models import predict_classes


def _predict_proba(model: Any, x: Any, batch_size: int = 32, verbose: int = 0) -> Any:
    return model.predict(x, batch_size=batch_size, verbose=verbose)


def restore() -> None:
    Sequential.predict_classes, Sequential.predict_proba = predict_classes, _predict_proba
