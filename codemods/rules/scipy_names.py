"""Replaces what SciPy has removed."""

from codemods.findings import Status
from codemods.moved_names import files_naming, move_names
from codemods.rule import Phase
from codemods.rule_kinds import SparseRule
from codemods.syntax.editor import Editor

NAME = "scipy"

_SHIM = "tfmigrate_compat.scipy_misc"
_IMAGE_FUNCTIONS = "bytescale fromimage imfilter imread imresize imrotate imsave imshow toimage"
_WINDOWS = (
    "barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential flattop "
    "gaussian general_gaussian hamming hann kaiser nuttall parzen triang tukey"
)
_FROM_NUMPY = (
    "absolute amax amin arange argmax argmin argsort around array asarray ceil clip concatenate "
    "cos cumsum diag dot e empty exp eye float32 float64 floor hamming hanning hstack inf int16 "
    "int32 int64 isnan linspace maximum mean median minimum nan ndarray newaxis ones pi real "
    "reshape shape sin sort std sum tanh transpose uint8 unique vstack where zeros zeros_like"
)
MOVES = {
    "scipy.misc": f"{_SHIM}:",
    "scipy.misc.pilutil": f"{_SHIM}:",
    "scipy.ndimage.imread": f"{_SHIM}:imread",
    "scipy.misc.pade": "scipy.interpolate:pade",
    **{
        f"scipy.misc.{name}": f"scipy.special:{name}"
        for name in ("comb", "factorial", "factorial2", "logsumexp")
    },
    **{f"scipy.signal.{name}": f"scipy.signal.windows:{name}" for name in _WINDOWS.split()},
    "scipy.signal.hanning": "scipy.signal.windows:hann",
    "scipy.integrate.trapz": "scipy.integrate:trapezoid",
    "scipy.integrate.cumtrapz": "scipy.integrate:cumulative_trapezoid",
    "scipy.linalg.pinv2": "scipy.linalg:pinv",
    **{f"scipy.linalg.{name}": f"numpy:{name}" for name in ("kron", "tri", "tril", "triu")},
    **{f"scipy.{name}": f"numpy:{name}" for name in _FROM_NUMPY.split()},
    # SciPy's own versions gave complex results for negative input.
    **{f"scipy.{name}": f"numpy:emath.{name}" for name in ("sqrt", "log", "log2", "log10")},
    **{f"scipy.{name}": f"numpy:random.{name}" for name in ("rand", "randn")},
    "scipy.random": "numpy:random",
}
_GONE = {
    "scipy.integrate.simps": "Use `simpson`; it differs for an even number of samples.",
    "scipy.interpolate.interp2d": "Use `RectBivariateSpline`, whose result is transposed.",
    "scipy.interpolate.spline": "Use `make_interp_spline(x, y)(new_x)`.",
    "scipy.stats.binom_test": "Use `binomtest(...).pvalue`.",
    "scipy.stats.itemfreq": "Use `np.unique(a, return_counts=True)`.",
    "scipy.misc.derivative": "Use `scipy.differentiate.derivative`.",
    "scipy.misc.ascent": "Use `scipy.datasets.ascent`.",
    "scipy.misc.face": "Use `scipy.datasets.face`.",
    "scipy.misc.lena": "Load an image of your own.",
}
_KNOWN = {*MOVES, *_GONE}


def _is_wanted(name: str) -> bool:
    if not name.startswith("scipy."):
        return False
    parts = name.split(".")
    return any(".".join(parts[:count]) in _KNOWN for count in (2, 3))


def _run(editor: Editor, is_star_imported: bool) -> None:
    for node, old in move_names(editor, MOVES.get, is_star_imported):
        editor.report(NAME, node, Status.CONVERTED, f"Replaced `{old}`.")
    for node, qualified in editor.module.references:
        if fix := _GONE.get(qualified):
            editor.report(NAME, node, Status.LEFT, f"SciPy no longer has `{qualified}`.", fix)


RULE = SparseRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Replace names that SciPy has removed, with the same pixels.",
    explanation=(
        f"The image functions of `scipy.misc` ({', '.join(_IMAGE_FUNCTIONS.split())}) come from "
        "the shim, on Pillow. They still stretch anything but `uint8` to the range 0 to 255. "
        "Other names go to the module that has them now."
    ),
    before="from scipy.misc import imread\n\nimage = imread('a.png')\n",
    after="from tfmigrate_compat.scipy_misc import imread\n\nimage = imread('a.png')\n",
    run=_run,
    survey=lambda project: files_naming(project, _is_wanted),
)
