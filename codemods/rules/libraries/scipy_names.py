"""Replaces what SciPy has removed."""

from tfmigrate.codemods.rules.rule import FileRule, Phase

from .successors import Successors

_SHIM = "tfmigrate_compat.scipy_misc"
_IMAGE_FUNCTIONS = "bytescale fromimage imfilter imread imresize imrotate imsave imshow toimage"
_WINDOWS = (
    "barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop "
    "gaussian general_gaussian hamming hann kaiser nuttall parzen triang tukey"
)
MOVES = {
    "scipy.misc": f"{_SHIM}:",
    "scipy.misc.pilutil": f"{_SHIM}:",
    "scipy.ndimage.imread": f"{_SHIM}:imread",
    "scipy.misc.pade": "scipy.interpolate:pade",
    **{
        f"scipy.misc.{name}": f"scipy.special:{name}"
        for name in ("comb", "factorial", "factorial2", "factorialk", "logsumexp")
    },
    **{f"scipy.signal.{name}": f"scipy.signal.windows:{name}" for name in _WINDOWS.split()},
    "scipy.signal.hanning": "scipy.signal.windows:hann",
    "scipy.integrate.trapz": "scipy.integrate:trapezoid",
    "scipy.integrate.cumtrapz": "scipy.integrate:cumulative_trapezoid",
    "scipy.integrate.simps": "tfmigrate_compat.old_scipy:simps",
    "scipy.interpolate.interp2d": "tfmigrate_compat.old_scipy:interp2d",
    "scipy.linalg.pinv2": "scipy.linalg:pinv",
    **{f"scipy.linalg.{name}": f"numpy:{name}" for name in ("kron", "tri", "tril", "triu")},
    # SciPy's own versions gave complex results for negative input.
    **{f"scipy.{name}": f"numpy:emath.{name}" for name in ("sqrt", "log", "log2", "log10")},
    **{f"scipy.{name}": f"numpy:random.{name}" for name in ("rand", "randn")},
    "scipy.random": "numpy:random",
}
_GONE = {
    "scipy.interpolate.spline": "Use `make_interp_spline(x, y)(new_x)`.",
    "scipy.stats.binom_test": "Use `binomtest(...).pvalue`.",
    "scipy.stats.itemfreq": "Use `np.unique(a, return_counts=True)`.",
    "scipy.misc.derivative": "Use `scipy.differentiate.derivative`.",
    "scipy.misc.ascent": "Use `scipy.datasets.ascent`.",
    "scipy.misc.face": "Use `scipy.datasets.face`.",
    "scipy.misc.central_diff_weights": "Use the `findiff` package.",
    "scipy.misc.electrocardiogram": "Use `scipy.datasets.electrocardiogram`.",
    "scipy.misc.lena": "Load an image of your own.",
}
# A later run finds them behind the shim's name.
_GONE |= {name.replace("scipy.misc", _SHIM): fix for name, fix in _GONE.items()}
SUCCESSORS = Successors(MOVES, _GONE)

RULE = FileRule(
    name="scipy",
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Replace names that SciPy has removed, with the same pixels.",
    explanation=(
        f"The image functions of `scipy.misc` ({', '.join(_IMAGE_FUNCTIONS.split())}) come from "
        "the shim, on Pillow. They still stretch anything but `uint8` to the range 0 to 255. "
        "Other names, and modules that have become private, go to their public places."
    ),
    before="from scipy.misc import imread\n\nimage = imread('a.png')\n",
    after="from tfmigrate_compat.scipy_misc import imread\n\nimage = imread('a.png')\n",
    run=lambda editor, _: SUCCESSORS.convert(editor),
    survey=lambda project: dict.fromkeys(project.files_naming(SUCCESSORS.concerns)),
)
