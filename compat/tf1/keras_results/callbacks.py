"""When Keras's callbacks stop a run, and what they save."""

from typing import Any

import numpy as np
from tf_keras.src.callbacks import CSVLogger, EarlyStopping, ModelCheckpoint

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
    """It could stop after the first epoch too, and went back to the best weights at once."""
    original(callback, epoch, logs)
    if callback.wait >= max(callback.patience, 1):
        callback.model.stop_training = True
        if callback.restore_best_weights:
            callback.model.set_weights(callback.best_weights)


def _end(original: Any, callback: Any, logs: Any = None) -> None:
    """A run that it had not stopped kept its last weights."""
    best, callback.best_weights = callback.best_weights, None
    original(callback, logs)
    callback.best_weights = best


def _end_batch(_: Any, callback: Any, batch: int, logs: Any = None) -> None:
    """A number as `save_freq` counted examples, and not batches."""
    if callback.save_freq != "epoch":
        callback._batches_seen_since_last_saving += np.sum((logs or {}).get("size", 1))
        if callback._batches_seen_since_last_saving >= callback.save_freq:
            callback._save_model(epoch=callback._current_epoch, batch=None, logs=logs)
            callback._batches_seen_since_last_saving = 0


def _write_row(original: Any, logger: Any, epoch: int, logs: Any = None) -> None:
    """Without validation, the file had no columns for it."""
    logger.keys = logger.keys or sorted(logs or {})
    original(logger, epoch, logs)


def restore() -> None:
    wrap(CSVLogger, "on_epoch_end", _write_row)
    wrap(EarlyStopping, "__init__", _stopping)
    wrap(EarlyStopping, "on_train_begin", _begin)
    wrap(EarlyStopping, "on_epoch_end", _end_epoch)
    wrap(EarlyStopping, "on_train_end", _end)
    wrap(ModelCheckpoint, "on_train_batch_end", _end_batch)
