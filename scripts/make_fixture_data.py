"""Write fixtures/data from the UCI handwritten digits.

python scripts/make_fixture_data.py SITE_PACKAGES/sklearn/datasets/data/digits.csv.gz
"""

import argparse
import gzip
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

DATA = Path(__file__).resolve().parent.parent / "fixtures" / "data"
FIRST_ROW = 300
SHARDS = [range(23), range(23, 43), range(43, 60)]
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def feature(values: Any) -> Any:
    if isinstance(values, bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[values]))
    values = np.ravel(values)
    if values.dtype.kind == "f":
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def png(image: Any) -> bytes:
    return bytes(tf.io.encode_png(image[..., None]).numpy())


def example(number: int, label: int, image: Any) -> bytes:
    values = {
        "id": number,
        "label": label,
        "word": WORDS[label].encode(),
        "pixels": image.tobytes(),
        "png": png(image * 15),
        "format": b"png",
        "rows": image.mean(axis=1),
        "ink": np.flatnonzero(image == 16),
    }
    features = tf.train.Features(feature={name: feature(v) for name, v in values.items()})
    return bytes(tf.train.Example(features=features).SerializeToString(deterministic=True))


def write_records(name: str, records: list[bytes], compression: str = "") -> None:
    with tf.io.TFRecordWriter(str(DATA / name), compression) as writer:
        for record in records:
            writer.write(record)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", type=Path)
    rows = np.loadtxt(parser.parse_args().digits, np.uint8, delimiter=",")[FIRST_ROW:]
    images, labels = rows[:, :64].reshape(-1, 8, 8), rows[:, 64].tolist()
    for folder in ("images", "masks"):
        (DATA / folder).mkdir(parents=True, exist_ok=True)

    for shard, numbers in enumerate(SHARDS):
        records = [example(n, labels[n], images[n]) for n in numbers]
        write_records(f"digits-{shard}.tfrecord", records)
        write_records(f"digits-{shard}.tfrecord.gz", records, "GZIP")

        lines = ["id,label,top_left,top_right,bottom_left,bottom_right"]
        for n in numbers:
            quarters = images[n].reshape(2, 4, 2, 4).mean(axis=(1, 3)).ravel().tolist()
            lines.append(",".join(map(str, [n, labels[n], *quarters])))
        table = ["\n".join(lines) + "\n", "\r\n".join(lines) + "\r\n", "\n".join(lines)][shard]
        (DATA / f"digits-{shard}.csv").write_bytes(table.encode())

        body = b"".join(bytes([n, labels[n]]) + images[n].tobytes() for n in numbers)
        partial = body[:9] if shard == 1 else b""
        (DATA / f"digits-{shard}.bin").write_bytes(b"DIGT" + body + partial + b"OK")
        if shard == 1:
            packed = gzip.compress(b"DIGT" + body + partial + b"OK", mtime=0)
            (DATA / "digits-1.bin.gz").write_bytes(packed)

    for n in range(12):
        (DATA / f"images/{n:02}.png").write_bytes(png(images[n] * 15))
        (DATA / f"masks/{n:02}.png").write_bytes(png((images[n] > 7).astype(np.uint8)))
    listing = "".join(f"images/{n:02}.png masks/{n:02}.png {labels[n]}\n" for n in range(12))
    (DATA / "images.txt").write_text(listing)
    phrases = [labels[n : n + 1 + labels[n] % 6] for n in range(30)]
    (DATA / "phrases.txt").write_text(
        "".join(" ".join(WORDS[d] for d in p) + "\n" for p in phrases)
    )
    (DATA / "vocabulary.txt").write_text("".join(f"{word}\n" for word in WORDS[:9]))


if __name__ == "__main__":
    main()
