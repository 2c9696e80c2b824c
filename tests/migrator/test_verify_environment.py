"""`verify --tf1-python auto`, with installers that only write down what they were asked."""

import json
import os
import sys

import pytest

from tests.migrator.test_verify import migrated, verify
from tests.migrator.trees import OLD
from tfmigrate.verify.needs import needs_of

# It is also the new environment's Python, which passes all but pip's work to the real one.
INSTALLER = """\
#!{python}
import json, os, pathlib, shutil, sys
words = sys.argv[1:]
if words[0] in ("-E", "-c") and words[1:] != ["import tensorflow"]:
    os.execv(sys.executable, [sys.executable, *words])
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps(words), file=calls)
if set(words) & set(os.environ.get("FAILING", "").split()):
    sys.exit("no such release")
if words[0] in ("create", "venv"):
    folder = pathlib.Path(next(word for word in words if os.path.isabs(word)), "bin")
    folder.mkdir(parents=True)
    shutil.copy(__file__, folder / "python")
"""
PINS = """\
--index-url http://localhost:1/simple
-e git+file:///absent#egg=thing
tensorflow-gpu==1.4.0
numpy==1.16.4
scipy == 1.1.0  # For imread.
protobuf==3.4.0
tqdm>=4 --install-option=--prefix=/absent
local.tar.gz
private==1.0
other @ file:///absent
"""
PROGRAM = (
    "import os, sys, tools\ndef unused():\n    import cv2, private\nsys.exit(os.getenv('SEEN'))\n"
)


@pytest.fixture
def calls(tree, tmp_path, monkeypatch):
    """Runs `verify` with one installer on the PATH. Gives the result and the installer's calls."""
    log = tmp_path / "calls"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CALLS", str(log))

    def run(name="micromamba", failing=""):
        folder = tmp_path / f"bin-{name}"
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(INSTALLER.format(python=sys.executable))
        (folder / name).chmod(0o755)
        log.write_text("")
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("FAILING", failing)
        result = verify(".", "--tf1-python", "auto", "--", "main.py")
        return result, list(map(json.loads, log.read_text().splitlines()))

    return run


def project(tree, main=PROGRAM):
    tools = "def unused():\n    import yaml\n"
    files = {"main.py": main, "tools.py": tools, "apart.py": "import pandas\n" + OLD}
    migrated(tree, {**files, "requirements.txt": PINS})


def requirements(call):
    return call[call.index("protobuf<3.21") + 1 :]


@pytest.mark.parametrize("name", ["micromamba", "conda", "uv"])
def test_it_says_what_it_downloads_installs_the_old_pins_and_does_so_once(tree, calls, name):
    project(tree)
    result, (create, tensorflow, libraries, _) = calls(name)
    assert {"python=3.7", "3.7"} & set(create)
    assert "tensorflow==1.15.5" in tensorflow
    wanted = "numpy==1.16.4 opencv-python-headless<4.3 pillow<7 pyyaml<6 scipy==1.1.0 tqdm>=4"
    assert requirements(libraries) == wanted.split()
    assert result.stderr.startswith("Building an environment")
    assert wanted in result.stderr

    result, again = calls(name)
    assert again == []
    assert "download" not in result.stderr


def test_a_python_2_program_gets_python_2_7_from_conda_and_is_converted_for_uv(tree, calls):
    project(tree, "print 'old'\nraise KeyError\n")
    _, (create, *_) = calls(failing="tensorflow==1.15.0")
    assert "python=2.7" in create
    result, (create, *_) = calls("uv")
    assert "3.7" in create
    assert "uv has no Python 2.7" in result.stdout


def test_flags_that_tensorflow_1_15_has_lost_are_converted_and_need_python_3(tree, calls):
    flags = "import tensorflow as tf\nflags = tf.app.flags\nprint flags.FLAGS.__flags\n"
    project(tree, "print 'old'\nraise KeyError\n" + flags)
    assert "python=3.7" in calls(failing="tensorflow==1.15.5")[1][0]


def test_a_half_built_environment_is_never_used(tree, calls, tmp_path):
    project(tree)
    result, _ = calls(failing="tensorflow==1.15.5")
    assert result.exit_code == 2
    assert "could not install TensorFlow 1.15" in result.stderr
    assert "no such release" in result.stderr
    assert calls()[1][0][0] == "create"

    (ready,) = tmp_path.glob("cache/tfmigrate/*/ready.json")
    ready.unlink()  # As after a kill.
    assert calls()[1][0][0] == "create"


def test_a_pin_that_cannot_be_met_gives_way_and_a_missing_package_is_tried_again(tree, calls):
    project(tree, "import tools\nraise KeyError\n")
    result, _ = calls(failing="scipy==1.1.0 pyyaml<6 pyyaml")
    assert "the original has scipy<1.3, since scipy==1.1.0 could not" in result.stdout
    assert "pyyaml<6 could not be installed" in result.stdout
    result, (install, _) = calls()
    assert requirements(install)[-1] == "pyyaml<6"
    assert "pyyaml" not in result.stdout


def test_the_original_does_not_see_the_other_sides_packages(tree, calls, tmp_path, monkeypatch):
    (tmp_path / "packages/new-1.dist-info").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "packages"), "code"]))
    project(tree, "import os, sys\nsys.exit(os.environ['PYTHONPATH'])\n")
    assert "the original program failed: it exited with 'code'" in calls()[0].stderr


@pytest.mark.parametrize(
    ("path", "text", "first"),
    [
        ("setup.py", "setup(install_requires=['scipy==1.1.0', 'private==1'])", "scipy==1.1.0"),
        ("environment.yml", "dependencies:\n  - scipy=1.1\n  - mkl=2019\n", "scipy==1.1.*"),
        ("requirements/base.txt", "scipy>=1.0\n", "scipy>=1.0,<1.3"),
    ],
)
def test_pins_come_from_the_nearest_file_of_any_kind(path, text, first):
    texts = {f"work/{path}": text, "requirements.txt": "scipy==0.19\n"}
    needs = needs_of("work/src/train.py", texts, ["scipy", "unknown"])
    assert [choices[0] for choices in needs.packages] == ["pillow<7", first]


def test_without_an_installer_it_names_those_that_would_do(tree, calls):
    project(tree)
    result, _ = calls("other")
    assert result.exit_code == 2
    assert "needs micromamba, conda or uv" in result.stderr
