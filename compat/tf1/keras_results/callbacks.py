"""When Keras's callbacks stop a run, and when they save."""

from typing import Any

import numpy as np
from tf_keras.src.callbacks import EarlyStopping, ModelCheckpoint

from ..patching import wrap


def _stopping(
    original: Any,
    callback: Any,
    monitor: str = "val_loss",
    min_delta: float = 0,
    patience: int = 0,
    verbose: int = 0,
    mode: str = "auto",
    *args: Any,
    **kwargs: Any,
) -> None:
    """Left to itself, it took any name with "acc" in it to rise, and every other to fall."""
    mode = mode if mode in ("min", "max") else "max" if "acc" in monitor else "min"
    original(callback, monitor, min_delta, patience, verbose, mode, *args, **kwargs)


def _begin(original: Any, callback: Any, logs: Any = None) -> None:
    original(callback, logs)
    if callback.baseline is not None:
        callback.best = callback.baseline


def _end_epoch(original: Any, callback: Any, epoch: int, logs: Any = None) -> None:
    """It could stop after the first epoch too."""
    original(callback, epoch, logs)
    if epoch == 0 and callback.wait >= max(callback.patience, 1):
        callback.model.stop_training = True


def _end_batch(_: Any, callback: Any, batch: int, logs: Any = None) -> None:
    """A number as `save_freq` counted examples, and not batches."""
    if callback.save_freq != "epoch":
        callback._batches_seen_since_last_saving += np.sum((logs or {}).get("size", 1))
        if callback._batches_seen_since_last_saving >= callback.save_freq:
            callback._save_model(epoch=callback._current_epoch, batch=None, logs=logs)
            callback._batches_seen_since_last_saving = 0


def restore() -> None:
    wrap(EarlyStopping, "__init__", _stopping)
    wrap(EarlyStopping, "on_train_begin", _begin)
    wrap(EarlyStopping, "on_epoch_end", _end_epoch)
    wrap(ModelCheckpoint, "on_train_batch_end", _end_batch)
