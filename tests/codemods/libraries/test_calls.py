import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.engine.rewrite import rewrite_sources

RULES = ["library-arguments", "libraries"]
TF1 = "import tensorflow as tf\ntf.Session()\n"
TF2 = "import tensorflow as tf\ntf.summary.create_file_writer(p)\n"
START = (
    "import cv2, librosa, numpy as np, pandas as pd\nfrom sklearn import model_selection as ms\n"
)


def rewritten(code, dating=TF1):
    texts, result = rewrite_tree({"main.py": f"{START}{code}\n", "model.py": dating}, RULES)
    return texts["main.py"].splitlines()[-1], {finding.status for finding in result.findings}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("librosa.filters.mel(r, n, norm=1)", 'librosa.filters.mel(sr=r, n_fft=n, norm="slaney")'),
        ("librosa.feature.rmse(y)", 'librosa.feature.rms(y=y, pad_mode="reflect")'),
        ("librosa.istft(m, **o)", 'librosa.istft(m, **{"dtype": np.float32, **o})'),
        ("librosa.load(p, 8000)", "old_librosa.load(p, 8000)"),
        ("np.reshape(a, newshape=s)", "np.reshape(a, shape=s)"),
        ("np.corrcoef(a, b, True, 0)", "np.corrcoef(a, b, True)"),
        ("np.loadtxt(p, converters=c)", 'np.loadtxt(p, converters=c, encoding="bytes")'),
        ("pd.read_csv(p, ';', mangle_dupe_cols=True)", "pd.read_csv(p, sep=';')"),
        ("pd.read_csv(p, error_bad_lines=False)", 'pd.read_csv(p, on_bad_lines="warn")'),
        ("ms.KFold(4, False, 1)", "ms.KFold(4, shuffle=False)"),
        (
            "ms.KFold(4, shuffle=o.mix, random_state=s)",
            "ms.KFold(4, shuffle=o.mix, random_state=s if o.mix else None)",
        ),
        ("ms.StratifiedKFold(4, True)", "old_sklearn.StratifiedKFold(4, True)"),
        ("_, c, h = cv2.findContours(m, a, b)", "_, c, h = (m, *cv2.findContours(m, a, b))"),
    ],
)
def test_old_calls(before, after):
    assert rewritten(before) == (after, {"converted"})


@pytest.mark.parametrize(
    "code",
    [
        "np.reshape(a, s), np.loadtxt(p), np.histogram(*both), pd.read_csv(p, sep=';')",
        "librosa.feature.mfcc(S=s), librosa.feature.rms(y=y, center=False), map(librosa.stft, ys)",
        "ms.KFold(4, shuffle=True, random_state=1), ms.KFold(n_splits=4, random_state=s, **o)",
        "c, h = cv2.findContours(m, a, b); *_, c, h = cv2.findContours(m, a, b)",
    ],
)
def test_old_calls_that_still_hold(code):
    assert rewritten(code) == (code, set())


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("pd.read_csv(p, mangle_dupe_cols=False)", "left"),
        ("pd.read_csv(p, error_bad_lines=strict)", "left"),
        ("librosa.filters.mel(*sizes)", "left"),
        ("pd.rolling_mean(s, 3)", "left"),
        ("librosa.ifgram(y)", "left"),
        ("ms.cross_val_score(model, x, y, cv=4)", "changed"),
    ],
)
def test_what_has_no_successor_is_reported(code, status):
    assert rewritten(code) == (code, {status})


@pytest.mark.parametrize("dating", [TF2, ""])
def test_current_code_keeps_its_defaults(dating):
    code = "librosa.stft(y, n_fft=4), librosa.load(p), ms.StratifiedKFold(), ms.KFold()"
    assert rewritten(code, dating) == (code, set())


def test_a_call_that_the_library_refuses_is_an_old_one():
    assert rewritten("ms.KFold(random_state=1)", "")[0] == "ms.KFold(n_splits=3)"


def test_python_2_read_its_bytes_as_text():
    main = "import numpy as np\nprint np.loadtxt(p, converters=c)\n"
    result = rewrite_sources({"main.py": main + TF1}, [*RULES, "python-2"])
    assert "print(np.loadtxt(p, converters=c))" in result.changed["main.py"].text
