import io
import zlib

import numpy as np
import pytest

from tfmigrate.compat import scipy_misc as misc

RANDOM = np.random.RandomState(0)
GREY = RANDOM.randn(9, 7)
COLOUR = RANDOM.randn(9, 7, 3).astype(np.float32) * 40
BYTES = RANDOM.randint(30, 200, (9, 7, 4)).astype(np.uint8)


def saved(array):
    file = io.BytesIO()
    misc.imsave(file, array, "png")
    return file


def png(image):
    file = io.BytesIO()
    image.save(file, "png")
    return file


def summary(result):
    array = np.asarray(result)
    return f"{array.dtype} {array.shape} {zlib.crc32(array.tobytes()):08x}"


# Type, shape and checksum of what SciPy 1.2.1 gives, with NumPy 1.18 and Pillow 9.5.
RECORDED = [
    (lambda: misc.bytescale(COLOUR), "uint8 (9, 7, 3) a34af5a3"),
    (lambda: misc.bytescale(GREY, cmin=-1, cmax=1, high=200, low=10), "uint8 (9, 7) 050b0b2f"),
    (lambda: misc.bytescale(np.full((2, 2), 3.0)), "uint8 (2, 2) 2144df1c"),
    (lambda: misc.imread(saved(GREY)), "uint8 (9, 7) 64d2727a"),
    (lambda: misc.imread(saved(COLOUR)), "uint8 (9, 7, 3) a34af5a3"),
    (lambda: misc.imread(saved(BYTES)), "uint8 (9, 7, 4) 358736cf"),
    (lambda: misc.imread(saved(BYTES.astype(np.int64)), mode="RGB"), "uint8 (9, 7, 3) dd298b07"),
    (lambda: misc.imread(saved(COLOUR), flatten=True), "float32 (9, 7) 5c8291cf"),
    (lambda: misc.imread(png(misc.toimage(GREY, mode="P"))), "uint8 (9, 7, 3) 9b4a70de"),
    (
        lambda: misc.imread(png(misc.toimage(GREY, high=9999, mode="I").convert("I;16"))),
        "int32 (9, 7) b4547c10",
    ),
    (lambda: misc.imread(png(misc.toimage(GREY).convert("1"))), "uint8 (9, 7) 1335e92d"),
    (lambda: misc.imresize(GREY, (5, 12)), "uint8 (5, 12) 9a2cff28"),
    (lambda: misc.imresize(COLOUR, [20, 4, 3], "bicubic"), "uint8 (20, 4, 3) cf4e18c4"),
    (lambda: misc.imresize(BYTES, 150, interp="nearest"), "uint8 (13, 10, 4) 0784cdde"),
    (lambda: misc.imresize(BYTES[..., :3], 0.7, interp="lanczos"), "uint8 (6, 4, 3) 618b8c85"),
    (lambda: misc.imresize(GREY, np.float32(2), mode="F"), "float32 (18, 14) b03d96e9"),
    (lambda: misc.imresize(COLOUR.transpose(2, 0, 1), (4, 4)), "uint8 (4, 4, 3) 5a193d99"),
    (lambda: misc.imresize(COLOUR[:3], (4, 4)), "uint8 (4, 4, 3) 4af6b6f8"),
    (lambda: misc.imrotate(COLOUR, 30), "uint8 (9, 7, 3) d2bbf3d6"),
    (lambda: misc.imrotate(GREY, -75.5, "bicubic"), "uint8 (9, 7) d6402aca"),
    (lambda: misc.imfilter(COLOUR, "sharpen"), "uint8 (9, 7, 3) 632c19da"),
    (lambda: misc.toimage(GREY, cmin=0.0, cmax=1.0), "uint8 (9, 7) ca95aa0c"),
]


@pytest.mark.parametrize(("call", "recorded"), RECORDED)
def test_the_pixels_are_those_of_scipy(call, recorded):
    assert summary(call()) == recorded


@pytest.mark.parametrize("shape", [(5,), (5, 5, 1), (2, 5, 5, 3)])
def test_what_is_no_image_is_refused(shape):
    with pytest.raises(ValueError, match="not an image"):
        misc.toimage(np.zeros(shape))
