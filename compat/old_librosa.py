"""The functions of librosa 0.6 that have gone, or that now give other samples."""

from functools import cache
from typing import Any

import librosa
import numpy as np
import scipy.io.wavfile

# Each windowed sinc's zero crossings, Kaiser beta and roll-off, as resampy 0.2 documents them.
_FILTERS = {
    "kaiser_best": (64, 14.769656459379492, 0.9475937167399596),
    "kaiser_fast": (16, 8.555504641634386, 0.85),
}
_STEPS = 512  # Of the filter's table, between two zero crossings.
_BLOCK = 4096  # Samples that are computed together.


def load(
    path: Any,
    sr: Any = 22050,
    mono: bool = True,
    offset: float = 0.0,
    duration: Any = None,
    dtype: Any = np.float32,
    res_type: str = "kaiser_best",
) -> tuple[Any, Any]:
    y, rate = librosa.load(path, sr=None, mono=mono, offset=offset, duration=duration, dtype=dtype)
    return (y, rate) if sr is None else (resample(y, rate, sr, res_type), sr)


def resample(
    y: Any,
    orig_sr: Any,
    target_sr: Any,
    res_type: str = "kaiser_best",
    fix: bool = True,
    scale: bool = False,
) -> Any:
    if orig_sr == target_sr or res_type not in _FILTERS:
        rates = {"orig_sr": orig_sr, "target_sr": target_sr}
        return librosa.resample(y, **rates, res_type=res_type, fix=fix, scale=scale)
    ratio = target_sr / orig_sr
    result = np.apply_along_axis(_interpolated, -1, y, ratio, res_type)
    if fix:
        result = librosa.util.fix_length(result, size=int(np.ceil(y.shape[-1] * ratio)))
    return np.ascontiguousarray(result / np.sqrt(ratio) if scale else result, y.dtype)


@cache
def _half_filter(name: str) -> Any:
    crossings, beta, rolloff = _FILTERS[name]
    times = np.linspace(0, crossings, crossings * _STEPS + 1)
    return (
        rolloff * np.sinc(rolloff * times) * np.kaiser(2 * len(times) - 1, beta)[len(times) - 1 :]
    )


def _interpolated(samples: Any, ratio: float, name: str) -> Any:
    """Band-limited interpolation (J. O. Smith). Samples of one phase share their weights."""
    table, narrowing = _half_filter(name), min(ratio, 1)
    stride = int(narrowing * _STEPS)
    reach = len(table) // stride

    def wing(distance: float) -> Any:
        start = narrowing * distance * _STEPS
        places = start + stride * np.arange((len(table) - int(start)) // stride)
        weights = narrowing * np.interp(places, np.arange(len(table)), table)
        return np.pad(weights, (0, reach - len(weights)))

    steps = np.full(int(len(samples) * ratio), 1 / ratio)
    steps[:1] = 0
    phases, before = np.modf(np.cumsum(steps))
    padded = np.pad(samples.astype(float), (reach - 1, reach))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach)
    order = np.argsort(phases, kind="stable")
    result = np.empty(len(phases))
    cells = np.floor(phases[order] * narrowing * _STEPS), np.round(phases[order], 6)
    for alike in np.split(order, np.flatnonzero(np.diff(cells).any(0)) + 1):
        phase = phases[alike[0]]
        weights = np.concatenate([wing(phase)[::-1], wing(1 - phase)])
        for block in np.array_split(alike, len(alike) // _BLOCK + 1):
            result[block] = windows[before[block].astype(int)] @ weights
    return result


def write_wav(path: Any, y: Any, sr: int, norm: bool = False) -> None:
    if norm and np.issubdtype(y.dtype, np.floating):
        y = librosa.util.normalize(y, axis=None)
    scipy.io.wavfile.write(path, sr, y.T if y.ndim > 1 and len(y) == 2 else y)


def logamplitude(
    S: Any, ref: Any = 1.0, amin: float = 1e-10, top_db: Any = 80.0, ref_power: Any = None
) -> Any:
    ref = ref if ref_power is None else ref_power
    return librosa.power_to_db(np.abs(S), ref=ref, amin=amin, top_db=top_db)


def _loud_frames(y: Any, top_db: float, ref: Any, frame_length: int, hop_length: int) -> Any:
    """The first and last frames were filled by reflection, and are now filled with silence."""
    sizes = {"frame_length": frame_length, "hop_length": hop_length}
    power = librosa.feature.rms(y=librosa.to_mono(y), pad_mode="reflect", **sizes)[0] ** 2
    return librosa.power_to_db(power, ref=ref, top_db=None) > -top_db


def split(
    y: Any, top_db: float = 60, ref: Any = np.max, frame_length: int = 2048, hop_length: int = 512
) -> Any:
    loud = _loud_frames(y, top_db, ref, frame_length, hop_length)
    edges = np.flatnonzero(np.diff(loud, prepend=False, append=False))
    return np.minimum(edges * hop_length, y.shape[-1]).reshape(-1, 2)


def trim(
    y: Any, top_db: float = 60, ref: Any = np.max, frame_length: int = 2048, hop_length: int = 512
) -> tuple[Any, Any]:
    parts = split(y, top_db, ref, frame_length, hop_length)
    start, end = (parts[0, 0], parts[-1, 1]) if len(parts) else (0, 0)
    return y[..., start:end], np.array([start, end])
