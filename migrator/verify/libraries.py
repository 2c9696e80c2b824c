"""Which package provides an import, and which of its releases suit TensorFlow 1.15.

A name that is not listed is never looked for on PyPI, where anyone may have taken it.
"""

_SAME_NAME = """
    bleach click colorama cython dill easydict editdistance flask future fuzzywuzzy gensim gym h5py
    imageio imgaug inflect ipdb jieba joblib keras librosa lmdb lxml matplotlib moviepy natsort
    networkx nltk numba numpy pandas plyfile progressbar psutil pycocotools pydot pyDOE regex
    requests scipy seaborn sentencepiece shapely simplejson six soundfile sympy tabulate tensorflow
    termcolor tflearn toml tqdm typing ujson unidecode xlrd
"""
DISTRIBUTIONS = {name: name.lower() for name in _SAME_NAME.split()} | {
    "absl": "absl-py",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "Cython": "cython",
    "dateutil": "python-dateutil",
    "IPython": "ipython",
    "mpl_toolkits": "matplotlib",
    "PIL": "pillow",
    "progressbar": "progressbar2",
    "pylab": "matplotlib",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "sonnet": "dm-sonnet",
    "tensorflow_datasets": "tensorflow-datasets",
    "tensorflow_hub": "tensorflow-hub",
    "tensorflow_probability": "tensorflow-probability",
    "tf_keras": "tf-keras",
    "tf_slim": "tf-slim",
    "yaml": "pyyaml",
}

# Where the tree names no release. Later ones removed what programs of that time use.
CEILINGS = {
    "dm-sonnet": "<2", "gensim": "<4", "gym": "<0.16", "imageio": "<2.7", "keras": "<2.3",
    "librosa": "<0.8", "matplotlib": "<3.2", "networkx": "<2.4", "nltk": "<3.5", "numba": "<0.49",
    "opencv-python": "<4.3", "pandas": "<1", "pillow": "<7", "pyyaml": "<6", "resampy": "<0.3",
    "scikit-image": "<0.16", "scikit-learn": "<0.21", "scipy": "<1.3", "tensorflow-datasets": "<2",
    "tensorflow-hub": "<0.9", "tensorflow-probability": "<0.9",
}  # fmt: skip
# What a package needs for the functions of that time, and does not ask for.
COMPANIONS = {"librosa": ("numba", "resampy"), "scipy": ("pillow",)}
