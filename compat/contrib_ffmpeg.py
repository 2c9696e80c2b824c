"""`tf.contrib.ffmpeg`. As then, decoding runs the `ffmpeg` program, which must be on the PATH."""

from __future__ import annotations

import io
import subprocess
import tempfile
import wave
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

_FORMATS = ("mp3", "mp4", "ogg", "wav")
_LOUDEST = 32767


def _converted(contents: bytes, reading: list[str], writing: list[str]) -> bytes | None:
    """What ffmpeg writes, or None after logging why it could not. Some formats need to seek."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "contents")
        source.write_bytes(contents)
        command = [
            "ffmpeg",
            "-nostdin",
            "-loglevel",
            "error",
            *reading,
            "-i",
            str(source),
            *writing,
        ]
        done = subprocess.run([*command, "-"], capture_output=True, check=False)
    if done.returncode:
        problem = done.stderr.decode(errors="replace")
        tf.compat.v1.logging.error("ffmpeg failed, so the result is empty: %s", problem)
    return None if done.returncode else done.stdout


def decode_audio(
    contents: Any,
    file_format: Any = None,
    samples_per_second: Any = None,
    channel_count: Any = None,
    stream: str | None = None,
) -> Any:
    """Samples by channels, from -1 to 1. A file that cannot be decoded gives an empty tensor."""

    def decode(data: bytes, kind: bytes, rate: int, channels: int) -> Any:
        if (name := kind.decode().lower()) not in _FORMATS or rate <= 0 or channels <= 0:
            raise ValueError(f"Cannot decode {name} to {channels} channels at {rate} Hz.")
        writing = ["-vn", "-sn", "-ac", str(channels), "-ar", str(rate), "-f", "s16le"]
        raw = _converted(data, ["-f", name], writing + (["-map", f"0:{stream}"] if stream else []))
        if raw is None:
            return np.zeros((0, 0), np.float32)
        return (np.frombuffer(raw, "<i2") / _LOUDEST).astype(np.float32).reshape(-1, channels)

    given = [contents, file_format, samples_per_second, channel_count]
    samples = tf.numpy_function(decode, given, tf.float32, stateful=False, name="DecodeAudio")
    if not tf.executing_eagerly():
        samples.set_shape([None, tf.get_static_value(channel_count)])
    return samples


def encode_audio(audio: Any, file_format: Any = None, samples_per_second: Any = None) -> Any:
    def encode(samples: Any, kind: bytes, rate: int) -> bytes:
        if kind.lower() != b"wav" or rate <= 0:
            raise ValueError(f"Can only encode wav at a positive rate, not {kind!r} at {rate} Hz.")
        buffer = io.BytesIO()
        with wave.open(buffer, "wb") as file:
            file.setparams((samples.shape[1], 2, int(rate), 0, "NONE", ""))
            file.writeframes((samples * _LOUDEST).astype(np.int32).astype(np.int16).tobytes())
        return buffer.getvalue()

    given = [tf.convert_to_tensor(audio, tf.float32), file_format, samples_per_second]
    return tf.reshape(tf.numpy_function(encode, given, tf.string, stateful=False), [])


def _frames(data: bytes) -> Any:
    """Each frame comes as a PPM image: three lines of header, and then the pixels."""
    raw = _converted(data, [], ["-f", "image2pipe", "-vcodec", "ppm", "-pix_fmt", "rgb24"])
    if not raw:
        return np.zeros((0, 0), np.uint8)
    header = raw[:64].split(b"\n")[:3]
    width, height = map(int, header[1].split())
    start = sum(len(line) + 1 for line in header)
    images = np.frombuffer(raw, np.uint8).reshape(-1, start + height * width * 3)
    return images[:, start:].reshape(-1, height, width, 3)


def decode_video(contents: Any) -> Any:
    """Frames by height by width by RGB."""
    frames = tf.numpy_function(_frames, [contents], tf.uint8, stateful=False, name="DecodeVideo")
    if not tf.executing_eagerly():
        frames.set_shape([None, None, None, 3])
    return frames
