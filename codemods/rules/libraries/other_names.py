"""Replaces what Python itself and the usual companions of TensorFlow have removed."""

from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import bind, is_spread
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from . import hdf5
from .methods import DroppedMethod, Owners, convert_methods, method_owners
from .successors import Successors

_SHIM = "tfmigrate_compat.old_libraries"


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
    "imp.load_source": f"{_SHIM}:load_source",
    "inspect.getargspec": f"{_SHIM}:getargspec",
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
    "sklearn.utils.linear_assignment_": f"{_SHIM}:",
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
SUCCESSORS = Successors(_MOVES, _FIXES)
_METHODS = {
    "as_matrix": DroppedMethod("to_numpy", ("pandas",), rival="scipy.spatial.transform"),
    "iteritems": DroppedMethod("items", ("pandas",)),
    "getsize": DroppedMethod(f"{_SHIM}:getsize", ("PIL",), takes_arguments=True),
    "textsize": DroppedMethod(f"{_SHIM}:textsize", ("PIL",), takes_arguments=True),
}
_YAML_LOADS = ("yaml.load", "yaml.load_all")


class _Surroundings(NamedTuple):
    own_modules: set[str]
    owners: Owners
    written_files: frozenset[int]


def _survey(project: Project) -> dict[str, _Surroundings]:
    files = project.files_naming(lambda name: name in _YAML_LOADS or SUCCESSORS.concerns(name))
    written = {
        path: hdf5.written_files(project, path) for path in project.files_naming(hdf5.FILE.__eq__)
    }
    owners = method_owners(project, _METHODS)
    return {
        path: _Surroundings(
            _own_modules(project, path), owners.get(path, {}), written.get(path, frozenset())
        )
        for path in (*files, *owners, *written)
    }


def _own_modules(project: Project, path: str) -> set[str]:
    """The imports that find a file beside this script, as an `imp.py` of the program's."""
    folder = path[: path.rfind("/") + 1]
    names = {target.partition(".")[0] for target in project.outlines[path].imports}
    is_script = f"{folder}__init__.py" not in project.sources
    beside = {name for name in names if f"{folder}{name}.py" in project.graph.imports[path]}
    return beside - {"time"} if is_script else set()  # That one is built into Python.


def _run(editor: Editor, surroundings: _Surroundings) -> None:
    SUCCESSORS.convert(editor, surroundings.own_modules)
    convert_methods(editor, _METHODS, surroundings.owners)
    hdf5.restore_modes(editor, surroundings.written_files)
    _name_yaml_loader(editor)


def _name_yaml_loader(editor: Editor) -> None:
    for node, function in editor.module.references:
        call = editor.module.tree.call_of(node) if function in _YAML_LOADS else None
        if call and not is_spread(call) and bind(call, ["stream"]):
            editor.arguments(call).add(spell(editor, "yaml:FullLoader", call), "Loader")
            message = "`yaml.load` names the loader that was its default in PyYAML 5."
            editor.report(call, Status.CONVERTED, message)


RULE = FileRule(
    name="libraries",
    is_for_old_code=True,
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
