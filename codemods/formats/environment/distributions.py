"""Which distribution on PyPI provides an import, and which of its releases suit a program.

A name that is not listed never goes into an install command, since anyone may have taken it. Nor
is one listed that projects often give to a module of their own, such as `datasets` or `progress`.
"""

import re


def normal(name: str) -> str:
    """A distribution's name as pip compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_SAME_NAME = """
    addict aiohttp albumentations altair anndata annoy anytree appdirs argcomplete argh arrow ase
    astor astropy astunparse audioread autograd av backoff bcrypt bitarray bitstring bleach blessed
    blessings bokeh boltons boto boto3 botocore bottle bottleneck cached_property cachetools
    cairosvg cartopy catboost celery certifi cffi chardet cherrypy click cloudpickle cma colorama
    coloredlogs colorlog colorlover comet_ml configargparse configobj conllu contextlib2 coverage
    cryptography cssselect cvxopt cvxpy cycler cython cytoolz dash dask dataclasses_json deap
    decorator deepdish defusedxml deprecated dill distance django dlib docker docopt docutils
    dominate dotmap easydict editdistance einops emcee emoji faker fastapi fastavro fastdtw
    fastprogress feedparser ffmpy filelock filterpy fiona fire flask flask_cors flask_restful
    flask_socketio flatbuffers folium frozendict ftfy funcy future fuzzywuzzy g2p_en gast gdown
    gensim geopandas geopy gevent glfw glob2 graphviz gunicorn gym gymnasium h5py hdbscan
    hdf5storage hickle hmmlearn html2text html5lib httplib2 humanfriendly humanize hyperopt
    hypothesis igraph ijson imagehash imageio imageio_ffmpeg imagesize imgaug importlib_metadata
    importlib_resources imutils inflect inflection intervaltree ipdb ipykernel ipywidgets jax jaxlib
    jellyfish jieba jinja2 jiwer joblib jsonlines jsonpickle jsonschema kaggle kaldi_io kaldiio
    keras konlpy langdetect langid lap librosa lifelines lightgbm lime llvmlite lmdb loguru lxml lz4
    mahotas mako markdown markupsafe matplotlib matplotlib_venn medpy memory_profiler midiutil mido
    mir_eval mistune ml_collections mlflow mlxtend mne mock more_itertools motmetrics moviepy mpmath
    mrcfile msgpack msgpack_numpy mss multiprocess munch munkres museval music21 mutagen natsort
    netaddr netCDF4 networkx nibabel nilearn nltk num2words numba numexpr numpy oauth2client obspy
    omegaconf onnx onnxruntime openpyxl opt_einsum optuna ordered_set overrides packaging pandas
    parameterized paramiko parse pathos pathspec patsy peewee pesq pexpect pika plac plotly plotnine
    ply plyfile portalocker portpicker praw pretty_midi prettytable prometheus_client psutil pudb
    pyarrow pybullet pyclipper pycocotools pycodestyle pydantic pydicom pydot pydotplus pydub
    pyfaidx pygame pyglet pygments pyhocon pykalman pymongo pymysql pynput pynvml pyparsing
    pypianoroll pypinyin pyproj pyqtgraph pyquaternion pyquery pyrouge pysam pysptk pystoi
    pytesseract pytest python_speech_features pytz pyworld qrcode rarfile rasterio rawpy rdflib
    rdkit redis regex requests resampy retry retrying rich rouge rouge_score rtree sacrebleu sacred
    sacremoses scanpy schedule scipy scrapy seaborn selenium sentencepiece seqeval setproctitle
    setuptools sh shap shapely shortuuid SimpleITK simplejson six smart_open sortedcontainers
    sounddevice soundfile sox spacy spectral sphinx sqlalchemy statsmodels streamlit subword_nmt
    svgwrite sympy tables tabulate tenacity tensorboard tensorboardX tensorflow tensorflow_datasets
    tensorflow_estimator tensorflow_hub tensorflow_probability termcolor terminaltables textblob
    textgrid texttable tf_keras tf_slim tifffile tinydb tokenizers toml toolz toposort torch
    torchaudio torchvision tornado tqdm traitlets transformers transforms3d treelib trimesh tweepy
    typeguard typer typing_extensions ujson unicodecsv unidecode urllib3 uvicorn visdom vtk wandb
    watchdog webcolors websockets werkzeug wfdb wget wheel wordcloud wrapt xarray xgboost xlrd
    xlsxwriter xlwt xmltodict xxhash yacs yapf youtube_dl zarr zhon zstandard
"""
_OTHER_NAME = """
    absl:absl-py apache_beam:apache-beam apiclient:google-api-python-client attr:attrs
    attrdict:attrdict3 attrs:attrs bayes_opt:bayesian-optimization Bio:biopython Box2D:box2d
    bs4:beautifulsoup4 bson:pymongo chess:chess community:python-louvain cpuinfo:py-cpuinfo
    Crypto:pycryptodome cv2:opencv-python-headless Cython:cython dateutil:python-dateutil
    distutils:setuptools docx:python-docx dotenv:python-dotenv faiss:faiss-cpu ffmpeg:ffmpeg-python
    fontTools:fonttools gflags:python-gflags gin:gin-config git:gitpython google.auth:google-auth
    google.cloud.bigquery:google-cloud-bigquery google.cloud.storage:google-cloud-storage
    google.oauth2:google-auth google.protobuf:protobuf googleapiclient:google-api-python-client
    GPUtil:gputil grpc:grpcio imblearn:imbalanced-learn IPython:ipython jwt:pyjwt
    Levenshtein:levenshtein MeCab:mecab-python3 mpl_toolkits:matplotlib nrrd:pynrrd OpenEXR:openexr
    OpenGL:pyopengl OpenSSL:pyopenssl past:future PIL:Pillow pkg_resources:setuptools png:pypng
    progressbar:progressbar2 psycopg2:psycopg2-binary pyDOE:pydoe pylab:matplotlib PyPDF2:pypdf2
    PyQt5:pyqt5 pywt:pywavelets pyximport:cython ruamel.yaml:ruamel.yaml serial:pyserial
    shapefile:pyshp skimage:scikit-image sklearn:scikit-learn sklearn_crfsuite:sklearn-crfsuite
    skopt:scikit-optimize slugify:python-slugify socketio:python-socketio
    speech_recognition:speechrecognition stl:numpy-stl tree:dm-tree umap:umap-learn
    websocket:websocket-client yaml:pyyaml zmq:pyzmq
"""
# By the dotted name that is imported.
DISTRIBUTIONS = {name: normal(name) for name in _SAME_NAME.split()} | _pairs(_OTHER_NAME)

# Modules that left the standard library in Python 3.13, and what continues them.
FOR_NEW_PYTHON = _pairs("""
    aifc:standard-aifc audioop:audioop-lts cgi:legacy-cgi cgitb:legacy-cgi chunk:standard-chunk
    imghdr:standard-imghdr pipes:standard-pipes sndhdr:standard-sndhdr sunau:standard-sunau
    telnetlib:standard-telnetlib uu:standard-uu xdrlib:standard-xdrlib
""")

# These take gigabytes, so only a program that loads TensorFlow too gets them in the install line.
LARGE = {"apache-beam", "jax", "jaxlib", "torch", "torchaudio", "torchvision", "transformers"}
# These are built while they install. One that fails to would stop the whole line, so none is in it.
COMPILED = {"annoy", "dlib", "pesq", "pybullet", "pysptk", "pyworld"}

# Distributions that provide the same import as the one in the table.
ALTERNATIVES = _pairs("""
    opencv-python:opencv-python-headless opencv-contrib-python:opencv-python-headless
    opencv-contrib-python-headless:opencv-python-headless tensorflow-cpu:tensorflow
    tensorflow-gpu:tensorflow psycopg2:psycopg2-binary python-levenshtein:levenshtein
    progressbar:progressbar2 progressbar33:progressbar2 bs4:beautifulsoup4
""")

# The first release that works beside current TensorFlow. Older ones conflict with it, or do not
# install on Python 3.11. TensorFlow 2.22 does install beside NumPy 1.26, and then fails in a run.
FLOORS = _pairs("""
    absl-py:1.0 gast:0.4 grpcio:1.48 h5py:3.11 keras:2.15 lxml:4.9 matplotlib:3.8 numpy:2.0
    opencv-python:4.10 pandas:2.2 pillow:9.1 protobuf:4.21 scikit-image:0.23 scikit-learn:1.4
    scipy:1.13 six:1.12 tensorboard:2.15 tensorflow-estimator:2.15 tf-slim:1.1 wrapt:1.14
""")

# The first release that old programs must not get, where an earlier one installs on every
# supported Python, with the reason.
CEILINGS = {
    "moviepy": ("2", "has no `moviepy.editor`"),
    "networkx": ("3", "removed many functions, and gives sparse arrays for sparse matrices"),
    "numpy": ("2.6", "cannot be imported beside TensorFlow"),
    "opencv-python-headless": ("5", "removed and moved many functions"),
    "pandas": ("3", "ignores chained assignments, and gives read-only arrays"),
    "setuptools": ("81", "drops `pkg_resources`"),
}

# For the original, on TensorFlow 1.15, where the tree names no release. Later ones removed what
# programs of that time use.
TF1_CEILINGS = _pairs("""
    dm-sonnet:2 gensim:4 gym:0.16 imageio:2.7 keras:2.3 librosa:0.8 matplotlib:3.2 networkx:2.4
    nltk:3.5 numba:0.49 opencv-python-headless:4.3 opencv-python:4.3 pandas:1 pillow:7 pyyaml:6
    resampy:0.3 scikit-image:0.16 scikit-learn:0.21 scipy:1.3 tensorflow-datasets:2
    tensorflow-hub:0.9 tensorflow-probability:0.9
""")
# What a package needs for the functions of that time, and does not ask for.
TF1_COMPANIONS = {"librosa": ("numba", "resampy"), "scipy": ("pillow",)}
# Those that only the original can use.
TF1_DISTRIBUTIONS = _pairs("sonnet:dm-sonnet tflearn:tflearn")

# Rules cover the changes of these since TensorFlow 1's day, or they had none that programs meet.
CHECKED = {
    *("absl-py", "future", "h5py", "keras", "librosa", "matplotlib", "networkx", "numpy", "pandas"),
    *("pillow", "protobuf", "pyyaml", "scikit-learn", "scipy", "setuptools", "six", "tensorboard"),
    *("tensorflow", "tensorflow-estimator", "tf-keras", "tf-slim"),
}


def ceiling(name: str) -> str:
    """The specifier that keeps a distribution below its ceiling, if it has one."""
    found = CEILINGS.get(ALTERNATIVES.get(normal(name), normal(name)))
    return f"<{found[0]}" if found else ""
