"""Which distribution on PyPI provides an import, and which of its releases suit a program.

A name that is not listed never goes into an install command, since anyone may have taken it. Nor
is one listed that projects often give to a module of their own, such as `datasets` or `progress`.
"""

import re
from collections.abc import Collection

from tfmigrate.codemods.formats.environment.unusable import UNUSABLE


def normal(name: str) -> str:
    """A distribution's name as pip compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


_SAME_NAME = """
    addict aiohttp albumentations altair anndata annoy anytree appdirs argcomplete argh arrow ase
    astor astropy astunparse audioread autograd av backoff bcrypt bitarray bitstring bleach blessed
    blessings bokeh boltons boto boto3 botocore bottle bottleneck cached_property cachetools
    cairosvg captcha cartopy catboost celery certifi cffi chardet cherrypy click cloudpickle cma
    colorama coloredlogs colorlog colorlover comet_ml configargparse configobj conllu contextlib2
    coverage cryptography cssselect cupy cvxopt cvxpy cycler cython cytoolz dash dask
    dataclasses_json deap decorator deepdish defusedxml deprecated dill distance django dlib docker
    docopt docutils dominate dotmap easydict editdistance einops emcee emoji faker falcon fastapi
    fastavro fastdtw fastprogress feedparser ffmpy filelock filterpy fiona fire flask flask_cors
    flask_restful flask_socketio flatbuffers folium frozendict ftfy funcy future fuzzywuzzy g2p_en
    gast gdown gensim geopandas geopy gevent glfw glob2 glog graphviz gunicorn gym gymnasium h5py
    hdbscan hdf5storage hickle hmmlearn horovod html2text html5lib httplib2 humanfriendly humanize
    hyperopt hypothesis igraph ijson imagehash imageio imageio_ffmpeg imagesize imgaug
    importlib_metadata importlib_resources imutils inflect inflection intervaltree ipdb ipykernel
    ipywidgets jax jaxlib jellyfish jieba jinja2 jiwer joblib jsonlines jsonpickle jsonschema kaggle
    kaldi_io kaldiio keras konlpy langdetect langid lap librosa lifelines lightgbm lime llvmlite
    lmdb loguru lws lxml lz4 mahotas mako markdown markupsafe matplotlib matplotlib_venn medpy
    memory_profiler midiutil mido mir_eval mistune ml_collections mlflow mlxtend mne mock
    more_itertools motmetrics moviepy mpi4py mpmath mrcfile msgpack msgpack_numpy mss mujoco_py
    multiprocess munch munkres museval music21 mutagen natsort netaddr netCDF4 networkx nibabel
    nilearn nltk num2words numba numexpr numpy oauth2client obspy omegaconf onnx onnxruntime
    openpyxl opt_einsum optuna ordered_set overrides packaging pandas parameterized paramiko parse
    pathos pathspec patsy pdf2image peewee pesq pexpect pika plac plotly plotnine plumbum ply
    plyfile portalocker portpicker praw pretty_midi prettytable prometheus_client psutil pudb
    pyarrow pyaudio pybullet pyclipper pycocotools pycodestyle pycuda pydantic pydicom pydot
    pydotplus pydub pyfaidx pygame pyglet pygments pyhocon pykalman pymongo pympler pymysql pynput
    pynvml pyparsing pypianoroll pypinyin pyproj pyqtgraph pyquaternion pyquery pyrouge pysam pysptk
    pystoi pytesseract pytest python_speech_features pytz pyworld qrcode rarfile rasterio rawpy
    rdflib rdkit redis regex requests resampy retry retrying rich rouge rouge_score rtree sacrebleu
    sacred sacremoses scanpy schedule scipy scrapy seaborn selenium semantic_version sentencepiece
    seqeval setproctitle setuptools sh shap shapely SharedArray shortuuid SimpleITK simplejson six
    smart_open sortedcontainers sounddevice soundfile sox spacy spectral sphinx sqlalchemy
    statsmodels streamlit subword_nmt svgwrite sympy tables tabulate tenacity tensorboard
    tensorboardX tensorflow tensorflow_datasets tensorflow_estimator tensorflow_gan tensorflow_hub
    tensorflow_probability tensorpack termcolor terminaltables textblob textgrid texttable tf_keras
    tf_slim tifffile tinydb tokenizers toml toolz toposort torch torchaudio torchvision tornado tqdm
    traitlets transformers transforms3d treelib trfl trimesh tweepy typeguard typer
    typing_extensions ujson unicodecsv unidecode urllib3 uvicorn visdom vtk wandb watchdog webcolors
    websockets werkzeug wfdb wget wheel wordcloud wordninja wrapt xarray xgboost xlrd xlsxwriter
    xlwt xmltodict xxhash yacs yapf youtube_dl zarr zhon zstandard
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
    progressbar:progressbar2 psycopg2:psycopg2-binary pybullet_envs:pybullet pyDOE:pydoe
    pylab:matplotlib PyPDF2:pypdf2 PyQt5:pyqt5 pywt:pywavelets pyximport:cython
    ruamel.yaml:ruamel.yaml serial:pyserial shapefile:pyshp skimage:scikit-image
    sklearn:scikit-learn sklearn_crfsuite:sklearn-crfsuite skopt:scikit-optimize
    slugify:python-slugify socketio:python-socketio speech_recognition:speechrecognition
    stl:numpy-stl tensorflow_core:tensorflow tree:dm-tree umap:umap-learn websocket:websocket-client
    yaml:pyyaml zmq:pyzmq
"""
# By the dotted name that is imported.
DISTRIBUTIONS = {name: normal(name) for name in _SAME_NAME.split()} | _pairs(_OTHER_NAME)

_GONE_IN_3_12 = "asynchat:standard-asynchat asyncore:standard-asyncore smtpd:standard-smtpd"
_GONE_IN_3_13 = """
    aifc:standard-aifc audioop:audioop-lts cgi:legacy-cgi cgitb:legacy-cgi chunk:standard-chunk
    imghdr:standard-imghdr mailcap:standard-mailcap nntplib:standard-nntplib pipes:standard-pipes
    sndhdr:standard-sndhdr sunau:standard-sunau telnetlib:standard-telnetlib uu:standard-uu
    xdrlib:standard-xdrlib pydub:audioop-lts
"""
# Modules that left the standard library: what continues each, and since when. pydub needs one.
FOR_NEW_PYTHON = {
    module: (name, version)
    for version, gone in {"3.12": _GONE_IN_3_12, "3.13": _GONE_IN_3_13}.items()
    for module, name in _pairs(gone).items()
}

# These take gigabytes, so only a program that loads TensorFlow too gets them in the install line.
LARGE = {"apache-beam", "jax", "jaxlib", "torch", "torchaudio", "torchvision", "transformers"}
# These are built while they install. One that fails to would stop the whole line, so none is in it.
COMPILED = {
    *("annoy", "cupy", "dlib", "horovod", "lws", "mpi4py", "mujoco-py", "pesq", "pyaudio"),
    *("pybullet", "pycuda", "pysptk", "pyworld"),
}

# These load TensorFlow.
ON_TENSORFLOW = {
    *("keras", "tensorboard", "tensorflow", "tensorflow-datasets", "tensorflow-estimator"),
    *("tensorflow-hub", "tensorflow-probability", "tensorpack", "tf-keras", "tf-slim"),
}
# What a distribution imports and does not ask for.
COMPANIONS = {
    "gputil": ("setuptools",),
    "gym": ("setuptools",),
    "imgaug": ("opencv-python",),  # It asks for any release, which would replace ours.
    "tensorflow-hub": ("setuptools", "tf-keras"),
    "tensorflow-gan": ("setuptools", "tf-keras"),
    "tensorflow-probability": ("tf-keras",),
    "trfl": ("tensorflow-probability", "tf-keras"),
}
# What libraries load only when code uses a certain function, or a method of that name.
LOADED_BY = {
    **{("pandas", word): "tables" for word in ("HDFStore", "read_hdf", "to_hdf")},
    **{("pandas", word): "openpyxl" for word in ("ExcelWriter", "to_excel")},
    **{("pandas", word): "pyarrow" for word in ("read_feather", "read_parquet", "to_parquet")},
    ("pandas", "read_excel"): "openpyxl xlrd",
    ("keras tf tf_keras", "ImageDataGenerator"): "scipy Pillow",
    ("keras tf tf_keras", "load_img"): "Pillow",
    ("keras tf tf_keras", "model_from_yaml"): "pyyaml",
    ("keras tf tf_keras", "to_yaml"): "pyyaml",
    ("keras tf tf_keras", "plot_model"): "pydot",
    ("keras tf tf_keras", "TensorBoard"): "tensorboard",
}

# Names in lists that no longer install, or never did, and what is meant.
RENAMED = _pairs("""
    attrdict:attrdict3 cv2:opencv-python-headless msgpack-python:msgpack pil:Pillow
    pycrypto:pycryptodome pytorch:torch skimage:scikit-image sklearn:scikit-learn
    tensorflow-gpu:tensorflow tensorflow-tensorboard:tensorboard tf-nightly:tensorflow
    tf-nightly-gpu:tensorflow yaml:pyyaml
""")
# Distributions, also conda's, that provide the same import as the one in the table.
ALTERNATIVES = RENAMED | _pairs("""
    bs4:beautifulsoup4 keras-gpu:keras matplotlib-base:matplotlib opencv:opencv-python-headless
    opencv-contrib-python:opencv-python-headless opencv-python:opencv-python-headless
    opencv-contrib-python-headless:opencv-python-headless progressbar:progressbar2
    progressbar33:progressbar2 psycopg2:psycopg2-binary py-opencv:opencv-python-headless
    pytables:tables python-levenshtein:levenshtein tensorflow-cpu:tensorflow
    tensorflow-mkl:tensorflow
""")
# Backports of what Python now has, parts of TensorFlow 1, and what `pip freeze` picks up from
# Ubuntu or conda although PyPI lacks it.
_DROPPED = """
    backports-abc backports-functools-lru-cache backports-lzma backports-shutil-get-terminal-size
    backports-ssl-match-hostname backports-weakref enum34 funcsigs functools32 futures linecache2
    ordereddict scandir singledispatch subprocess32 traceback2 unittest2 wsgiref distribute lws
    python tb-nightly tensorboard-plugin-wit tensorflow-gpu-estimator tf-estimator-nightly
    anaconda-client anaconda-navigator apturl command-not-found conda conda-build mkl-fft mkl-random
    mkl-service pkg-resources pycosat pygobject python-apt ssh-import-id ubuntu-drivers-common ufw
    unattended-upgrades wincertstore
"""
DROPPED = {*_DROPPED.split(), *(name for name, *_ in UNUSABLE.values() if name)}
_DROPPED_FROM_CONDA = """
    -tflow-select -tflow-1100-select -tflow-190-select cudatoolkit cudnn cupti keras-applications
    keras-base keras-preprocessing python-abi tensorflow-base tensorflow-gpu-base
"""
DROPPED_FROM_CONDA = set(_DROPPED_FROM_CONDA.split())

# A pin below this release may fail on a supported Python, or beside current TensorFlow and NumPy 2.
# In an old list, the pin of a known distribution without a floor is lifted too.
FLOORS = _pairs("""
    absl-py:1.0 addict:0 appdirs:0 astor:0.8 astunparse:1.6.3 attrs:19.2 audioread:3.1
    beautifulsoup4:4.9 bleach:3.3 cachetools:4.0 certifi:2023 cffi:1.17 chardet:3.0 click:6.0
    cloudpickle:2.2 colorama:0 contourpy:1.3 cycler:0.10 cython:3.0 decorator:4.3 docopt:0
    easydict:1.7 falcon:3.1 flask:2.2 flatbuffers:24.3 future:0.18.3 fuzzywuzzy:0 gast:0.4
    gensim:4.4 glog:0 google-auth:2.0 google-pasta:0.2 graphviz:0.10 grpcio:1.48 gym:0.17 h5py:3.11
    html5lib:1.1 idna:2.5 imageio:2.33 imutils:0 inflect:0 ipython:8.0 itsdangerous:2.0 jieba:0
    jinja2:3.0 joblib:1.2 keras-applications:1.0.6 keras-preprocessing:1.1 keras:2.15
    kiwisolver:1.4.7 librosa:0.11 llvmlite:0.44 lxml:4.9 markdown:3.4 markupsafe:2.1
    matplotlib:3.8 mido:0 mock:3.0 moviepy:1.0.3 natsort:7.0 networkx:2.8 nltk:3.8 numba:0.61
    numpy:2.0 opencv-python-headless:4.10 opt-einsum:2.3.2 packaging:22 pandas:2.2 pbr:5.11
    pillow:9.1 pip:23.2 plumbum:1.8 prettytable:0 protobuf:4.21 pyaudio:0.2.14 pydub:0 pygments:2.13
    pyparsing:3.0 python-dateutil:2.8.2 python-speech-features:0 pytz:2018 pyyaml:6.0.2
    requests:2.28 resampy:0.4.3 scikit-image:0.23 scikit-learn:1.5 scipy:1.13 setuptools:68
    sharedarray:3.2.4 six:1.16 tabulate:0.8.9 tensorboard:2.15 tensorflow-datasets:4.9
    tensorflow-estimator:2.15 tensorflow-hub:0.15 tensorflow-probability:0.24 tensorflow:2.16
    termcolor:1.1 terminaltables:0 tf-keras:2.16 tf-slim:1.1 toml:0 torch:2.5 torchvision:0.20
    tqdm:0 typing-extensions:4.6 unidecode:0 urllib3:1.26.5 werkzeug:2.3.7 wget:0 wheel:0.41
    wordninja:0 wrapt:1.14 xlrd:1.1 xlwt:0 yacs:0
""")
KNOWN = set(map(normal, DISTRIBUTIONS.values()))
# The floors that an install line states, since pip could settle on an older release.
_STATED_FLOORS = ("moviepy", "tensorflow", "tensorflow-estimator")

# The first release that old programs must not get, where an earlier one installs on every
# supported Python, with the reason.
CEILINGS = {
    "gym": ("0.18", "and later ones do not build, or changed seeding and `step`"),
    "librosa": ("1", "removed more functions, and needs a newer Python than TensorFlow does"),
    "moviepy": ("2", "has no `moviepy.editor`"),
    "networkx": ("3", "removed many functions, and gives sparse arrays for sparse matrices"),
    "nltk": ("3.9", "no longer reads the `punkt` and tagger data that programs download"),
    "numpy": ("2.6", "cannot be imported beside TensorFlow"),
    "opencv-python-headless": ("5", "removed and moved many functions"),
    "pandas": ("3", "ignores chained assignments, and gives read-only arrays"),
    "pydoe": ("0.4", "and later ones stop drawing from NumPy's seed, and rename the module"),
    "scikit-learn": ("1.8", "lost the one-versus-rest fit that was `LogisticRegression`'s default"),
    "setuptools": ("81", "drops `pkg_resources`"),
    "tensorflow-hub": ("0.16", "removed `Module` and the rest of its TensorFlow 1 API"),
}
# These need a release above the ceiling.
ABOVE_CEILING = {"networkx": ("scikit-image", "imgaug")}
# For a tree that pins networkx 1, whose code does not run on networkx 2.
NETWORKX_1, LAST_NETWORKX_1 = "<2", "1.11"

# For the original, on TensorFlow 1.15, where the tree names no release. Later ones removed what
# programs of that time use.
TF1_CEILINGS = _pairs("""
    dm-sonnet:2 gensim:4 gym:0.16 imageio:2.7 keras:2.3 librosa:0.8 matplotlib:3.2 networkx:2.4
    nltk:3.5 numba:0.49 opencv-python-headless:4.3 opencv-python:4.3 pandas:1 pillow:7 pyyaml:6
    resampy:0.3 scikit-image:0.16 scikit-learn:0.22 scipy:1.3 tensorflow-datasets:2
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
    *("gensim", "gym", "imageio", "nltk", "opencv-python-headless", "scikit-image"),
}


def canonical(name: str) -> str:
    """One name for all the distributions that provide an import."""
    return normal(ALTERNATIVES.get(normal(name), name))


def specifiers(name: str, beside: Collection[str] = ()) -> str:
    """Those to install a distribution with, beside these others."""
    name = canonical(name)
    floor = f">={FLOORS[name]}" if name in _STATED_FLOORS else ""
    is_free = any(other in beside for other in ABOVE_CEILING.get(name, ()))
    ceiling = f"<{CEILINGS[name][0]}" if name in CEILINGS and not is_free else ""
    return ",".join(filter(None, [floor, ceiling]))
