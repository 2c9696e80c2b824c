"""Each format keeps its layout and comments. `-` marks a line of before, and `+` one of after."""

import tomllib
from configparser import ConfigParser
from textwrap import dedent

import pytest

from tests.codemods.rewriting import rewrite_tree
from tfmigrate.codemods.formats.environment.toml_values import toml_values

CODE = {"nets/__init__.py": "", "nets/a.py": "import tensorflow as tf, scipy\n"}
WITH_SHIM = {"nets/__init__.py": "", "nets/a.py": "from tfmigrate_compat import scipy_misc\n"}


def check(path, diff, code=CODE, statuses=()):
    rows = (dedent(diff) if diff[0] == "\n" else diff).strip("\n").split("\n")
    before, after = ("".join(f"{r[2:]}\n" for r in rows if r[:1] != sign) for sign in "+-")
    texts, result = rewrite_tree({**code, path: before}, ["requirements"])
    assert texts[path] == after
    assert [f.status for f in result.findings if f.status == "left"] == list(statuses)
    if path.endswith((".toml", "Pipfile")):
        tomllib.loads(after)


def test_setup_script():
    diff = """
          from setuptools import setup
          NEEDS = [
        -     'tensorflow==1.4',  # CPU
        -     'futures',
        -     'h5py==2.8'
        +     'tensorflow>=2.16',  # CPU
        +     'numpy<2.6',
        +     'scipy',
        +     'h5py'
          ]
          if old:
        -     NEEDS.append("enum34")
        +     NEEDS.append("enum34; python_version < '3'")
        - setup(install_requires=NEEDS, python_requires='<3.8', keywords=['sklearn'])
        + setup(install_requires=NEEDS, python_requires='>=3.11', keywords=['sklearn'])
    """
    check("setup.py", diff)


def test_each_extra_with_tensorflow_gets_the_rest():
    diff = """
          def extras():
        -     return dict(a=["tensorflow<2"], b=["enum34", "tensorflow-gpu"])
        +     return dict(a=["tensorflow>=2.16", "numpy<2.6"], b=["tensorflow>=2.16", "numpy<2.6"])
          options = {"install_requires": ["scipy"]}
          options["extras_require"] = extras()
    """
    check("setup.py", diff)


def test_requirements_that_take_no_more_are_reported():
    diff = """
        - NEEDS = "tensorflow==1.4", 'typing; os_name == "nt"'
        + NEEDS = "tensorflow>=2.16", 'typing; python_version < "3" and os_name == "nt"'
          setup(install_requires=NEEDS)
    """
    check("setup.py", diff, statuses=["left"])


def test_setup_config():
    diff = """
          [options]
        - python_requires = >=2.7, <3.8
        + python_requires = >=3.11
          install_requires =
            # Ours
        -   tensorflow>=1.4,<2
        -   futures
        +   tensorflow>=2.16
        +   numpy<2.6
        +   scipy
          [options.extras_require]
        - plots = matplotlib==2.0
        + plots = matplotlib
    """
    check("setup.cfg", diff)


def test_pyproject():
    diff = """
          [project]
        - requires-python = "==3.6.*"
        - dependencies = ["futures", 'scipy==1.1']  # Ours
        + requires-python = ">=3.11"
        + dependencies = ['scipy', 'tensorflow>=2.16', 'numpy<2.6']  # Ours
          [build-system]
        - requires = ["setuptools", "cython<0.29"]
        + requires = ["setuptools", "cython"]
    """
    check("pyproject.toml", diff)


def test_poetry():
    diff = """
          [tool.poetry.dependencies]
        - python = "^3.6"
        - tensorflow-gpu = "^1.14"
        - scipy = {version = "~1.1", optional = true}
        - enum34 = "*"
        + python = ">=3.11,<3.14"
        + tensorflow = ">=2.16"
        + numpy = "<2.6"
        + scipy = {version = "*", optional = true}
          ours = {git = "https://example.org/ours"}
    """
    check("pyproject.toml", diff)


def test_pipfile():
    diff = """
          [[source]]
          name = "pypi"
          [packages]
        - "h5py" = "==2.8"  # Weights
        + "h5py" = "*"  # Weights
        + tensorflow = ">=2.16"
        + numpy = "<2.6"
        + scipy = "*"
          [requires]
        - python_version = "3.6"
        + python_version = "3.12"
    """
    check("Pipfile", diff)


def test_conda_leaves_tensorflow_to_pip():
    diff = """
          dependencies:
        - - python=3.6.8=h0371630_0
        - - cudnn=7.1
        - - anaconda::scipy 1.1 py36_0  # Ours
        - - 'openssl=1.0.2'
        - - tensorflow-gpu=1.12
        + - python=3.12
        + - anaconda::scipy  # Ours
        + - 'openssl'
        + - pip
        + - pip:
        +   - tensorflow>=2.16
        +   - numpy<2.6
          name: nets
    """
    check("environment.yml", diff)


def test_conda_with_a_pip_section():
    diff = """
          dependencies:
            - python>=3.6
            - pip:
        -       - tensorflow==1.4
        -       - futures==3.2
        +       - tensorflow>=2.16
        +       - numpy<2.6
        +       - scipy
            - zlib=1.2
    """
    check("env.gpu.yaml", diff)


@pytest.mark.parametrize(
    "diff",
    [
        "  [options]\n  packages = find:\n",
        "  [options]\n- packages = nets\n+ packages = nets, tfmigrate_compat",
        "  [options]\n  packages =\n    nets\n+   tfmigrate_compat",
        "  [options]\n+ packages =\n+     tfmigrate_compat\n  py_modules = a",
        "  [metadata]\n  name = a\n+ \n+ [options]\n"
        "+ packages =\n+     nets\n+     tfmigrate_compat",
        "  [options]\n  packages = find:\n  [options.packages.find]\n"
        "- include = nets*\n+ include = nets*, tfmigrate_compat*",
        "  [flake8]\n  max-line-length = 99",
    ],
)
def test_setup_config_ships_the_shim(diff):
    check("setup.cfg", diff, WITH_SHIM)


@pytest.mark.parametrize(
    "diff",
    [
        '  [project]\n  name = "n"\n+ \n+ [tool.setuptools.packages.find]\n'
        '+ include = ["nets*", "tfmigrate_compat*"]',
        '  [tool.setuptools]\n- packages = ["nets"]\n+ packages = ["nets", "tfmigrate_compat"]',
        "  [tool.setuptools.packages.find]\n  exclude = []",
        '  [tool.poetry]\n+ packages = [{include = "nets"}, {include = "tfmigrate_compat"}]\n'
        '  name = "Nets"',
        '  [build-system]\n  build-backend = "hatchling.build"\n  [project]\n  name = "nets"\n+ \n'
        '+ [tool.hatch.build.targets.wheel]\n+ packages = ["nets", "tfmigrate_compat"]',
    ],
)
def test_pyproject_ships_the_shim(diff):
    check("pyproject.toml", diff, WITH_SHIM)


def test_a_backend_that_builds_one_package_is_reported():
    text = '  [build-system]\n  build-backend = "flit_core.buildapi"\n  [project]\n  name = "nets"'
    check("pyproject.toml", text, WITH_SHIM, ["left"])


def test_toml_values_are_found_in_any_layout():
    text = dedent('''
        a.'b.c' = [ "]", # [
          {d = 1979-05-27 07:32:00}, [\'\'\'x
        \'\'\'], ]
        [ e . "f" ]  # "
        g = """ \\""" # """
    ''')
    values = toml_values(text)
    assert [text[slice(*item.span)][0] for item in values["a", "b.c"].items] == list('"{[')
    assert text[slice(*values["e", "f", "g"].inner(text))] == ' \\""" # '
    assert toml_values("a = [") == {}


IN_SRC = {f"src/{path}": text for path, text in WITH_SHIM.items()} | {"src/tests/a.py": ""}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project]\nname = "n"\n'),
        ("pyproject.toml", '[tool.setuptools]\npackages = {find = {where = ["src"]}}\n'),
        ("pyproject.toml", '[tool.setuptools]\npackages.find.where = ["src"]\n'),
        ("pyproject.toml", '[tool.setuptools]\npackage-dir = {"" = "src"}\n'),
        ("setup.cfg", "[metadata]\nname = n\n"),
        (
            "setup.cfg",
            "[options]\npackages = find:\npackage_dir = =src\n"
            "[options.packages.find]\nwhere = src\nexclude = tests\n",
        ),
    ],
)
def test_beside_a_source_folder_the_shim_is_found_at_the_top(path, text):
    new = rewrite_tree({**IN_SRC, path: text}, ["requirements"])[0][path]
    if path == "setup.cfg":
        (parser := ConfigParser()).read_string(new)
        assert {"nets", "tfmigrate_compat"} <= set(parser["options"]["packages"].split())
        assert "tfmigrate_compat = tfmigrate_compat" in parser["options"]["package_dir"]
        assert ("tests" in parser["options"]["packages"]) == ("exclude" not in text)
    else:
        settings = tomllib.loads(new)["tool"]["setuptools"]
        assert settings["packages"]["find"]["where"] == ["src", "."]
        assert settings["packages"]["find"]["include"] == ["nets*", "tests*", "tfmigrate_compat*"]
        assert settings.get("package-dir", {"tfmigrate_compat": 1})["tfmigrate_compat"]
