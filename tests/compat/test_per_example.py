"""Each step on a batch gives what TensorFlow's gives one example, with a draw for each."""

import numpy as np
import pytest

tf = pytest.importorskip("tensorflow")

from tfmigrate.compat import per_example  # noqa: E402

COUNT = 2000
IMAGE = np.random.RandomState(0).rand(4, 5, 3).astype("float32")
STEPS = {
    "random_flip_left_right": (),
    "random_flip_up_down": (),
    "random_crop": ([2, 3, 3],),
    "random_brightness": (0.3,),
    "random_contrast": (0.2, 1.8),
    "random_hue": (0.2,),
    "random_saturation": (0.5, 1.5),
}


def mapped(step, image, batched, count=COUNT):
    with tf.Graph().as_default():
        tf.compat.v1.set_random_seed(1)
        images = tf.data.Dataset.from_tensors(image).repeat(count)
        images = images.batch(count).map(step) if batched else images.map(step).batch(count)
        with tf.compat.v1.Session() as session:
            return session.run(tf.compat.v1.data.make_one_shot_iterator(images).get_next())


def largest_gap(first, second):
    """Kolmogorov and Smirnov's distance between two samples."""
    points = np.concatenate([first, second])
    ranks = (np.searchsorted(np.sort(sample), points, "right") for sample in (first, second))
    return np.abs(np.subtract(*ranks)).max() / len(first)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("name", STEPS)
def test_one_batch_has_the_distribution_of_single_examples(name, dtype):
    image = IMAGE if dtype == "float32" else (IMAGE * 255).astype(dtype)
    old = mapped(lambda x: getattr(tf.image, name)(x, *STEPS[name]), image, batched=False)
    new = mapped(lambda x: getattr(per_example, name)(x, *STEPS[name]), image, batched=True)
    assert (new.shape, new.dtype) == (old.shape, old.dtype)
    # A random projection shows how the pixels vary together.
    weights = np.random.RandomState(1).randn(old[0].size, 4)
    projections = (each.reshape(COUNT, -1) @ weights for each in (old, new))
    for first, second in zip(*(each.round(3).T for each in projections), strict=True):
        assert largest_gap(first, second) < 0.07


@pytest.mark.parametrize("name", STEPS)
def test_a_single_image_keeps_its_shape(name):
    result = mapped(lambda x: getattr(per_example, name)(x, *STEPS[name]), IMAGE, False, count=2)
    assert result.shape[1:] == ((2, 3, 3) if name == "random_crop" else IMAGE.shape)


def test_a_flip_spreads_no_infinity():
    image = IMAGE.copy()
    image[0, 0, 0] = np.inf
    flipped = mapped(per_example.random_flip_left_right, image, batched=True, count=20)
    assert (~np.isfinite(flipped)).sum() == 20


@pytest.mark.parametrize("image", [IMAGE, IMAGE * 0 + 7])
def test_standardization_is_tensorflows(image):
    old = mapped(tf.image.per_image_standardization, image, batched=False, count=2)
    new = mapped(per_example.per_image_standardization, image, batched=True, count=2)
    np.testing.assert_allclose(new, old, atol=1e-6)


def test_a_callback_gets_each_row_in_order_and_may_reuse_its_buffer():
    seen, buffer = [], np.zeros(2, "int32")

    def fill(row):
        seen.append(row.tolist())
        buffer[:] = row[::-1]
        return buffer

    rows = np.arange(6, dtype="int32").reshape(3, 2)
    result = mapped(lambda x: per_example.py_func(fill, [x], tf.int32), rows, False, count=1)
    assert seen == rows.tolist()
    assert result[0].tolist() == rows[:, ::-1].tolist()
