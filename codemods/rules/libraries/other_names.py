"""Replaces what Python itself and the usual companions of TensorFlow have removed."""

import ast
from typing import NamedTuple

from tfmigrate.codemods.analysis.arguments import bind, is_spread
from tfmigrate.codemods.analysis.programs.dialects import Dialects
from tfmigrate.codemods.analysis.project import Project
from tfmigrate.codemods.findings import Status
from tfmigrate.codemods.rules.rule import FileRule, Phase
from tfmigrate.codemods.syntax.editor import Editor
from tfmigrate.codemods.syntax.moved_names import spell

from . import hdf5
from .methods import DroppedMethod, Owners, convert_methods, method_owners
from .successors import Successors

_NAME = "libraries"
_SHIM = "tfmigrate_compat.old_libraries"


def _to(new: str, old: str, names: str) -> dict[str, str]:
    return {f"{old}.{name}": f"{new}:{name}" for name in names.split()}


_ABSTRACT_CLASSES = (
    "Callable Collection Container Generator Hashable ItemsView Iterable Iterator KeysView Mapping "
    "MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView"
)
_SELECTION = "sklearn.model_selection"
_LIBROSA, _SKLEARN = "tfmigrate_compat.old_librosa", "tfmigrate_compat.old_sklearn"
_SPLITTERS = {
    "KFold": "kfold", "LeaveOneOut": "leave_one_out", "ShuffleSplit": "shuffle_split",
    "StratifiedKFold": "stratified_kfold",
}  # fmt: skip
_OF_OPENCV_2 = {
    "CV_AA": "LINE_AA", "CV_LOAD_IMAGE_COLOR": "IMREAD_COLOR",
    "CV_LOAD_IMAGE_GRAYSCALE": "IMREAD_GRAYSCALE", "CV_LOAD_IMAGE_UNCHANGED": "IMREAD_UNCHANGED",
    "cv.BoxPoints": "boxPoints", "cv.CV_FOURCC": "VideoWriter_fourcc",
    **{
        f"cv.CV_CAP_PROP_{name}": f"CAP_PROP_{name}"
        for name in ("FPS", "FRAME_COUNT", "FRAME_HEIGHT", "FRAME_WIDTH", "POS_FRAMES", "POS_MSEC")
    },
}  # fmt: skip
_MOVES = {
    **_to("collections.abc", "collections", _ABSTRACT_CLASSES),
    "base64.decodestring": "base64:decodebytes",
    "base64.encodestring": "base64:encodebytes",
    "cgi.escape": f"{_SHIM}:escape",
    "configparser.SafeConfigParser": "configparser:ConfigParser",
    "dummy_threading": "threading:",
    "fractions.gcd": "math:gcd",
    "imp": "importlib:",
    "imp.reload": "importlib:reload",
    "imp.load_source": f"{_SHIM}:load_source",
    "inspect.getargspec": f"{_SHIM}:getargspec",
    "locale.format": "locale:format_string",
    "os.errno": "errno:",
    "time.clock": "time:process_time",
    **{f"cv2.{old}": f"cv2:{new}" for old, new in _OF_OPENCV_2.items()},
    "gensim.models.doc2vec.LabeledSentence": "gensim.models.doc2vec:TaggedDocument",
    **_to(_LIBROSA, "librosa", "logamplitude"),
    **_to(_LIBROSA, "librosa.core", "logamplitude"),
    "librosa.core.dtw": "librosa.sequence:dtw",
    "librosa.display.waveplot": "librosa.display:waveshow",
    "librosa.feature.rmse": "librosa:feature.rms",
    "librosa.output": f"{_LIBROSA}:",
    **_to("matplotlib.pyplot", "matplotlib.cm", "get_cmap"),
    **_to("matplotlib.pyplot", "matplotlib.pyplot.cm", "get_cmap"),
    "matplotlib.mlab.normpdf": "scipy.stats:norm.pdf",
    **_to(_SHIM, "networkx", "connected_component_subgraphs"),
    **dict.fromkeys(["pandas.Float64Index", "pandas.Int64Index"], "pandas:Index"),
    "pandas.datetime": "datetime:datetime",
    "pandas.io.json.json_normalize": "pandas:json_normalize",
    "pandas.np": "numpy:",
    "pandas.tools.plotting": "pandas.plotting:",
    "pandas.util.testing": "pandas.testing:",
    "PIL.Image.ANTIALIAS": "PIL.Image:LANCZOS",
    "PIL.Image.CUBIC": "PIL.Image:BICUBIC",
    "PIL.Image.LINEAR": "PIL.Image:BILINEAR",
    "PIL.PILLOW_VERSION": "PIL:__version__",
    "skimage.color.grey2rgb": "skimage.color:gray2rgb",
    "skimage.color.rgb2grey": "skimage.color:rgb2gray",
    "skimage.draw.circle": f"{_SHIM}:circle",
    "skimage.measure.compare_nrmse": "skimage.metrics:normalized_root_mse",
    "skimage.measure.compare_ssim": f"{_SHIM}:compare_ssim",
    "skimage.feature.greycomatrix": "skimage.feature:graycomatrix",
    "skimage.feature.greycoprops": "skimage.feature:graycoprops",
    "skimage.measure.compare_mse": "skimage.metrics:mean_squared_error",
    "skimage.measure.compare_psnr": "skimage.metrics:peak_signal_noise_ratio",
    "skimage.util.pad": "numpy:pad",
    "sklearn.cross_validation": f"{_SELECTION}:",
    "sklearn.grid_search": f"{_SELECTION}:",
    **_to(
        _SELECTION, "sklearn.cross_validation", "cross_val_predict cross_val_score train_test_split"
    ),
    **{f"sklearn.cross_validation.{old}": f"{_SKLEARN}:{new}" for old, new in _SPLITTERS.items()},
    **_to(
        _SELECTION,
        "sklearn.grid_search",
        "GridSearchCV ParameterGrid ParameterSampler RandomizedSearchCV",
    ),
    "sklearn.externals.joblib": "joblib:",
    "sklearn.externals.six": "six:",
    "sklearn.externals.six.moves": "six.moves:",
    "sklearn.metrics.calinski_harabaz_score": "sklearn.metrics:calinski_harabasz_score",
    "sklearn.utils.linear_assignment_": f"{_SHIM}:",
}
# These still exist, and give other data. They move only in code that was written for the old ones.
_CHANGED = {
    **_to(_LIBROSA, "librosa", "load resample"),
    **_to(_LIBROSA, "librosa.core", "load resample"),
    **_to(_LIBROSA, "librosa.effects", "split trim"),
    **_to(_SKLEARN, _SELECTION, "StratifiedKFold"),
}
_WINDOWED = "apply max mean median min std sum var"
_OF_IMP = """
    C_BUILTIN C_EXTENSION NullImporter PKG_DIRECTORY PY_COMPILED PY_FROZEN PY_SOURCE acquire_lock
    cache_from_source find_module get_magic get_suffixes get_tag init_builtin is_builtin is_frozen
    load_compiled load_dynamic load_module load_package lock_held new_module release_lock
    source_from_cache
"""
# What Python has removed, and no package continues under its name.
_LEFT_PYTHON = {
    **{
        f"imp.{name}": "Use `importlib.util`; Python 3.12 has no `imp`." for name in _OF_IMP.split()
    },
    "crypt": "Use `hashlib`, or the `legacycrypt` package for the same hashes.",
    "lib2to3": "Use the `fissix` package, which has the same modules.",
    "ossaudiodev": "Play and record with the `sounddevice` package.",
    "platform.dist": "Use `platform.freedesktop_os_release()`.",
    "platform.linux_distribution": "Use `platform.freedesktop_os_release()`.",
    **dict.fromkeys(["msilib", "nis", "spwd"], "Run the code that needs it on Python 3.12."),
}
_FIXES = {
    **_LEFT_PYTHON,
    **dict.fromkeys(
        (
            f"pandas.{kind}_{name}"
            for kind in ("expanding", "rolling")
            for name in _WINDOWED.split()
        ),
        "Call the method, as in `series.rolling(window).mean()`.",
    ),
    "gensim.summarization": "Use another package, such as `rank-bm25` or `summa`.",
    "librosa.filters.dct": 'Use rows of `scipy.fft.dct(np.eye(n), norm="ortho", axis=0)`.',
    "librosa.output.annotation": "Write the rows with `csv`.",
    "librosa.output.times_csv": "Write the rows with `csv`.",
    "matplotlib.finance": "Use the `mplfinance` package.",
    "matplotlib.mlab.griddata": "Use `scipy.interpolate.griddata`.",
    "matplotlib.pyplot.hold": "Remove it; plots add up until `plt.cla()`.",
    "matplotlib.pyplot.register_cmap": "Use `matplotlib.colormaps.register`.",
    "pandas.DataFrame.from_csv": "Use `read_csv(path, index_col=0, parse_dates=True)`.",
    "pandas.DataFrame.from_items": "Use `DataFrame(dict(items))`.",
    "pandas.ewma": "Use `series.ewm(...).mean()`.",
    "pandas.Panel": "Use a frame with a `MultiIndex`, or the `xarray` package.",
    "pandas.TimeGrouper": "Use `Grouper(freq=...)`.",
    "sklearn.cross_validation.StratifiedShuffleSplit": (
        f"Use the class in `{_SELECTION}`, and give the data to its `split`."
    ),
    "sklearn.datasets.fetch_mldata": "Use `fetch_openml`; mldata.org is gone.",
    "sklearn.datasets.load_boston": 'Use `fetch_openml("boston", version=1)`.',
    "sklearn.mixture.GMM": "Use `GaussianMixture`.",
    "sklearn.preprocessing.Imputer": "Use `sklearn.impute.SimpleImputer`.",
}
SUCCESSORS = Successors(_MOVES, _FIXES, also=("h5py", "nltk", "yaml"))
_IN_OLD_CODE = Successors(_MOVES | _CHANGED, _FIXES, also=("h5py", "nltk", "yaml"))
_METHODS = {
    "as_matrix": DroppedMethod("to_numpy", ("pandas",), rival="scipy.spatial.transform"),
    "iteritems": DroppedMethod("items", ("pandas",)),
    "getchildren": DroppedMethod("builtins:list", ("xml",), rival="lxml"),
    "getiterator": DroppedMethod("iter", ("xml",), takes_arguments=None, rival="lxml"),
    "isAlive": DroppedMethod("is_alive", ("threading",)),
    "readfp": DroppedMethod("read_file", ("configparser",), takes_arguments=True),
    "getsize": DroppedMethod(f"{_SHIM}:getsize", ("PIL",), takes_arguments=True),
    "textsize": DroppedMethod(f"{_SHIM}:textsize", ("PIL",), takes_arguments=True),
}
_YAML_LOADS = ("yaml.load", "yaml.load_all")
_CONTOURS = "cv2.findContours"
_CALLS = (*_YAML_LOADS, _CONTOURS)


def present_name(function: str, is_old: bool) -> str:
    """Where a call of this function goes after the rule."""
    moved = (_IN_OLD_CODE if is_old else SUCCESSORS).moves.get(function, function)
    return moved.replace(":", ".")


class _Surroundings(NamedTuple):
    own_modules: set[str]
    owners: Owners
    written_files: frozenset[int]
    is_old: bool


def _survey(project: Project) -> dict[str, _Surroundings]:
    files = project.files_naming(lambda name: name in _CALLS or _IN_OLD_CODE.concerns(name))
    old = Dialects(project).with_old_libraries(_NAME) if files else set()
    written = {
        path: hdf5.written_files(project, path) for path in project.files_naming(hdf5.FILE.__eq__)
    }
    owners = method_owners(project, _METHODS)
    return {
        path: _Surroundings(
            _own_modules(project, path),
            owners.get(path, {}),
            written.get(path, frozenset()),
            path in old,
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
    (_IN_OLD_CODE if surroundings.is_old else SUCCESSORS).convert(editor, surroundings.own_modules)
    convert_methods(editor, _METHODS, surroundings.owners)
    hdf5.restore_modes(editor, surroundings.written_files)
    _name_yaml_loader(editor)
    _unpack_contours(editor)


def _name_yaml_loader(editor: Editor) -> None:
    for node, function in editor.module.references:
        call = editor.module.tree.call_of(node) if function in _YAML_LOADS else None
        if call and not is_spread(call) and bind(call, ["stream"]):
            editor.arguments(call).add(spell(editor, "yaml:FullLoader", call), "Loader")
            message = "`yaml.load` names the loader that was its default in PyYAML 5."
            editor.report(call, Status.CONVERTED, message)


def _unpack_contours(editor: Editor) -> None:
    """OpenCV 3 gave the image too, ahead of the contours."""
    module = editor.module
    for node, function in module.references:
        call = module.tree.call_of(node) if function == _CONTOURS else None
        match call and module.tree.parents[call]:
            case ast.Assign([ast.Tuple([_, _, _] as targets) | ast.List([_, _, _] as targets)]) if (
                call and not any(isinstance(target, ast.Starred) for target in targets)
            ):
                editor.rewrite(
                    call,
                    "({}, *{})",
                    module.code(call.args[0]) if _is_variable(call) else "None",
                    call,
                )
                editor.report(call, Status.CONVERTED, "`findContours` still gives three values.")


def _is_variable(call: ast.Call) -> bool:
    return bool(call.args) and isinstance(call.args[0], ast.Name)


RULE = FileRule(
    name=_NAME,
    is_for_old_code=True,
    phase=Phase.OLD_NAMES,
    summary="Replace names that Python, scikit-learn, librosa and other libraries have removed.",
    explanation=(
        "`collections.Iterable`, `time.clock`, `sklearn.cross_validation`, `Image.ANTIALIAS` and "
        "the like go to their present places; a name without a successor is reported. `yaml.load`, "
        "`h5py.File`, `as_matrix` and Pillow's `getsize` work as they did. In TF1 code, "
        "`StratifiedKFold` and librosa's resampling and trimming come from the shim."
    ),
    before="from sklearn.cross_validation import train_test_split\n",
    after="from sklearn.model_selection import train_test_split\n",
    run=_run,
    survey=_survey,
)
