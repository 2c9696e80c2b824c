"""Replaces what Python itself and the usual companions of TensorFlow have removed."""

import ast

from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.moved_names import files_naming, star_imported
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor

from .calls import SHIM, convert_call, may_have_old_calls
from .places import Places

NAME = "libraries"


def _to(new: str, old: str, names: str) -> dict[str, str]:
    return {f"{old}.{name}": f"{new}:{name}" for name in names.split()}


_ABSTRACT_CLASSES = (
    "Callable Collection Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping "
    "MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView"
)
_SELECTION = "sklearn.model_selection"
_SPLITTERS = "KFold LeaveOneOut ShuffleSplit StratifiedKFold StratifiedShuffleSplit"
_MOVES = {
    **_to("collections.abc", "collections", _ABSTRACT_CLASSES),
    "base64.decodestring": "base64:decodebytes",
    "base64.encodestring": "base64:encodebytes",
    "fractions.gcd": "math:gcd",
    "imp": "importlib:",
    "imp.reload": "importlib:reload",
    "imp.load_source": f"{SHIM}:load_source",
    "inspect.getargspec": f"{SHIM}:getargspec",
    "time.clock": "time:process_time",
    "PIL.Image.ANTIALIAS": "PIL.Image:LANCZOS",
    "PIL.Image.CUBIC": "PIL.Image:BICUBIC",
    "PIL.Image.LINEAR": "PIL.Image:BILINEAR",
    "PIL.PILLOW_VERSION": "PIL:__version__",
    "skimage.color.grey2rgb": "skimage.color:gray2rgb",
    "skimage.color.rgb2grey": "skimage.color:rgb2gray",
    "skimage.feature.greycomatrix": "skimage.feature:graycomatrix",
    "skimage.feature.greycoprops": "skimage.feature:graycoprops",
    "skimage.measure.compare_mse": "skimage.metrics:mean_squared_error",
    "skimage.measure.compare_psnr": "skimage.metrics:peak_signal_noise_ratio",
    "skimage.util.pad": "numpy:pad",
    "sklearn.cross_validation": f"{_SELECTION}:",
    "sklearn.grid_search": f"{_SELECTION}:",
    **_to(_SELECTION, "sklearn.cross_validation", "train_test_split"),
    **_to(_SELECTION, "sklearn.grid_search", "ParameterGrid ParameterSampler"),
    "sklearn.externals.joblib": "joblib:",
    "sklearn.externals.six": "six:",
    "sklearn.externals.six.moves": "six.moves:",
    "sklearn.metrics.calinski_harabaz_score": "sklearn.metrics:calinski_harabasz_score",
    "sklearn.utils.linear_assignment_": f"{SHIM}:",
}
_FIXES = {
    **dict.fromkeys(
        (f"imp.{name}" for name in ("find_module", "load_dynamic", "load_module", "new_module")),
        "Use `importlib.util`; Python 3.12 has no `imp`.",
    ),
    **dict.fromkeys(
        (f"sklearn.cross_validation.{name}" for name in _SPLITTERS.split()),
        f"Use the class in `{_SELECTION}`, and give the data to its `split`.",
    ),
    **dict.fromkeys(
        (
            *(f"sklearn.cross_validation.cross_val_{name}" for name in ("predict", "score")),
            *(f"sklearn.grid_search.{name}SearchCV" for name in ("Grid", "Randomized")),
        ),
        f"Import it from `{_SELECTION}`. Pass `cv=3`, which was the default.",
    ),
    "skimage.draw.circle": "Use `disk((r, c), radius)`.",
    "skimage.measure.compare_ssim": (
        "Use `skimage.metrics.structural_similarity`, with `data_range` and `channel_axis`."
    ),
    "sklearn.datasets.fetch_mldata": "Use `fetch_openml`; mldata.org is gone.",
    "sklearn.datasets.load_boston": 'Use `fetch_openml("boston", version=1)`.',
    "sklearn.mixture.GMM": "Use `GaussianMixture`.",
    "sklearn.preprocessing.Imputer": "Use `sklearn.impute.SimpleImputer`.",
}
PLACES = Places(frozenset(name.partition(".")[0] for name in _MOVES), _MOVES, _FIXES)


def _survey(project: Project) -> dict[str, bool]:
    files = files_naming(project, PLACES.concerns)
    for path, outline in project.outlines.items():
        if may_have_old_calls(outline):
            files[path] = star_imported(project, path)
    return files


def _run(editor: Editor, is_star_imported: bool) -> None:
    PLACES.convert(editor, NAME, is_star_imported)
    for call in editor.module.tree.nodes(ast.Call):
        if message := convert_call(editor, call):
            editor.report(NAME, call, Status.CONVERTED, message)


RULE = FileRule(
    name=NAME,
    phase=Phase.OLD_NAMES,
    summary="Replace names that Python, scikit-learn, scikit-image and Pillow have removed.",
    explanation=(
        "`collections.Iterable`, `time.clock`, `sklearn.cross_validation`, `Image.ANTIALIAS` and "
        "the like go to their present places; a name without a successor is reported. `yaml.load`, "
        "`h5py.File`, `as_matrix` and Pillow's `getsize` work as they did."
    ),
    before="from sklearn.cross_validation import train_test_split\n",
    after="from sklearn.model_selection import train_test_split\n",
    run=_run,
    survey=_survey,
)
