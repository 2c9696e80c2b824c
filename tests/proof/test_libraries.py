"""After a rewrite, each program gives what it gave on its library's release of 2019."""

import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec

import pytest

import tfmigrate
from tests.migrator.trees import write

from .libraries.programs import NAMES, differences


@pytest.mark.parametrize("name", NAMES)
def test_values_are_those_of_2019(name, tmp_path):
    if not (find_spec(name) and find_spec("wrapt")):
        pytest.skip(f"needs {name}; .ci/check-libraries installs it")
    assert differences(name, tmp_path) == []


def printed_after_rewrite(files, folder):
    write(folder, files | tfmigrate.rewrite(files).files)
    return subprocess.check_output([sys.executable, "main.py"], cwd=folder, text=True).splitlines()


def test_graphs_keep_the_order_of_python_2(tmp_path):
    pytest.importorskip("networkx")
    code = """\
import networkx as nx
G = nx.parse_edgelist(["9 2", "2 17", "0 9", "17 9", "1 9"], nodetype=int)
print list(G.nodes()), list(G.neighbors(9)), sorted(nx.common_neighbors(G, 2, 17))
print nx.adjacency_matrix(G).toarray().sum(0).tolist()
D = nx.DiGraph([("rain", "cat"), ("sun", "cat"), ("dog", "cat"), ("cat", "ant")])
print " ".join(D.predecessors("cat"))
"""
    # As on Python 2.7, with networkx 1.11 and 2.2.
    expected = ["[0, 9, 2, 1, 17] [0, 17, 2, 1] [9]", "[1, 4, 2, 1, 2]", "sun dog rain"]
    assert printed_after_rewrite({"main.py": code}, tmp_path) == expected


def test_a_program_for_networkx_1_runs_on_it(tmp_path):
    if not (find_spec("networkx") and version("networkx").startswith("1.")):
        pytest.skip("needs networkx 1; .ci/check-libraries installs it")
    code = """\
import networkx as nx
from tfmigrate_compat.libraries import restore_library_behavior
restore_library_behavior()
G = nx.parse_gml(nx.generate_gml(nx.path_graph(3)))
print(G.nodes()[1], G.neighbors(1) + [3], G.degree(), G.node[0])
print(nx.normalized_laplacian_matrix(G)[0, 1].round(3), round(nx.pagerank_scipy(G)[1], 3))
"""
    files = {"main.py": code, "requirements.txt": "networkx==1.11\n"}
    expected = ["1 [0, 2, 3] {0: 1, 1: 2, 2: 1} {}", "-0.707 0.486"]
    assert printed_after_rewrite(files, tmp_path) == expected


def test_an_hdf_file_of_2019_keeps_the_frequency_of_its_dates(tmp_path):
    pytest.importorskip("tables")
    code = """\
import pandas as pd
import tables
from tfmigrate_compat.libraries import restore_library_behavior
restore_library_behavior()
pd.Series(1, pd.date_range("2019", periods=3, freq="5min")).to_hdf("old.h5", key="speed")
with tables.open_file("old.h5", "a") as file:  # As pandas 0.25 wrote it.
    file.root.speed.index.attrs.freq = (
        b"ccopy_reg\\n_reconstructor\\n(cpandas.tseries.offsets\\nMinute\\nc__builtin__\\nobject\\n"
        b"NtR(dVn\\nI5\\nsVnormalize\\nI00\\nsV_cache\\n(dsb."
    )
print(pd.read_hdf("old.h5").index.freq.delta.total_seconds())
"""
    assert printed_after_rewrite({"main.py": code}, tmp_path) == ["300.0"]
