"""Makes NumPy and other libraries behave as they did in 2019, for the program's own code.

What a value's type decides is restored here. What the source shows was rewritten in place.
"""

import os
import pkgutil
from functools import cache, partial
from importlib import import_module

from . import numpy_arrays, numpy_scalars, own_code

# By the module that each changes. Each declares `USED_BY`, and is copied only where that is used.
_OPTIONAL_TOPICS = {
    "cv2": "opencv_drawing",
    "gensim.models": "gensim_vectors",
    "gym": "gym_environments",
    "h5py": "h5py_files",
    "imageio": "imageio_writing",
    "matplotlib": "matplotlib_settings",
    "matplotlib.pyplot": "matplotlib_plots",
    "networkx": "networkx_graphs",
    "nltk": "nltk_text",
    "numpy": "numpy_functions",
    "pandas": "pandas_frames",
    "PIL.Image": "pillow_images",
    "random": "random_draws",
    "scipy": "scipy_functions",
    "scipy.ndimage": "scipy_images",
    "scipy.sparse": "scipy_sparse",
    "skimage": "skimage_images",
    "sklearn.base": "sklearn_estimators",
    "sklearn.metrics": "sklearn_scores",
}


def restore_library_behavior() -> None:
    """It holds for the process, and loads no library but NumPy. Calling again is harmless."""
    if os.environ.get("TFMIGRATE_LIBRARIES") != "current":  # For code that its owner has ported.
        own_code.adopt_caller()
        _restore()


@cache
def _restore() -> None:
    import wrapt

    numpy_arrays.restore()
    numpy_scalars.restore()
    present = {module.name for module in pkgutil.iter_modules(__path__)}
    for library, topic in _OPTIONAL_TOPICS.items():
        if topic in present:
            wrapt.register_post_import_hook(partial(_restore_topic, topic), library)


def _restore_topic(topic: str, _library: object) -> None:
    import_module(f".{topic}", __name__).restore()
    own_code.update_imported_names()
