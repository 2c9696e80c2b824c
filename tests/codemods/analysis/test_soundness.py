"""Programs in which the probed value looks fixed, and is not."""

import pytest

from tfmigrate.codemods.analysis.guards import is_guarded
from tfmigrate.codemods.analysis.types.domain import Kind

from .probing import probed, probed_alone

FILES = {
    "lib.py": "N = 1\nSIZES = {'k': 1}\ndef get(): return N\ndef grow(sizes): sizes['k'] = 2",
    "local.py": "N = 2",
}
BOX = "class Box:\n  def __init__(self):\n    self.n = 1\n    self.sizes = [1]\n"
VARYING = {
    "set by another file": "import lib\nlib.N = 2\nprobe(lib.N)",
    "set by another file, read at home": "import lib\nlib.N = 2\nprobe(lib.get())",
    "a later star import": "N = 5\nfrom lib import *\nprobe(N)",
    "a later star import of a library": "N = 5\nfrom other import *\ndef f(): probe(N)",
    "two star imports": "from lib import *\nfrom local import *\nprobe(N)",
    "globals": "n = 1\nglobals().update(given)\nprobe(n)",
    "exec": "n = 1\nexec(given)\nprobe(n)",
    "nonlocal": "def f():\n  n = 1\n  def g():\n    nonlocal n\n    n = 2\n  g()\n  probe(n)",
    "a class that sees the global": "n = 1\nclass A:\n  probe(n)\n  n = 2",
    "a lazy map": "n = 1\nm = map(lambda i: probe(n), given)\nn = 2\nlist(m)",
    "a partial": "import functools\nn = 1\nf = functools.partial(lambda: probe(n))\nn = 2\nf()",
    "a starred display": "a, b = (*given, 1)\nprobe(b)",
    "setattr": BOX + "box = Box()\nsetattr(box, 'n', 2)\nprobe(box.n)",
    "setattr by any name": BOX + "box = Box()\nsetattr(box, given, 2)\nprobe(box.n)",
    "__dict__": BOX + "    self.__dict__.update(given)\nprobe(Box().n)",
    "a dataclass": "@dataclass\nclass A:\n  n: int = 1\nprobe(A(2).n)",
    "a method in between": BOX + "    self.f()\n    probe(self.n)\n  def f(self): self.n = 2",
    "a method later in the loop": BOX
    + "    while c:\n      probe(self.n)\n      self.f()\n  def f(self): self.n = 2",
    "an alias of self": BOX + "    same = self\n    same.n = 2\n    probe(self.n)",
    "an override": "class A:\n  n = 1\n  def f(self): probe(self.n)\nclass B(A):\n  n = 2",
    "an alias": "a = {'k': 1}\nb = a\nb['k'] = 2\nprobe(a['k'])",
    "an alias that is added to": "a = [1]\nb = a\nb += [2]\nprobe(a)",
    "a callee": "def f(items):\n  items.append(2)\n  return 1\na = [1]\nn = f(items=a)\nprobe(a)",
    "a callee in another file": "import lib\na = {'k': 1}\nn = lib.grow(a)\nprobe(a['k'])",
    "a global item": "a = {'k': 1}\ndef f(): a['k'] = 2\nf()\nprobe(a['k'])",
    "an item of another file": "import lib\nlib.SIZES['k'] = 2\nprobe(lib.SIZES['k'])",
    "a list in an attribute": BOX + "  def f(self): self.sizes.append(2)\nprobe(Box().sizes)",
    "a returned list": "def f(): return [1], 2\na, _ = f()\na.append(2)\nprobe(a)",
    "a nested item": "a = {'k': {'j': 1}}\na['k']['j'] = 2\nprobe(a['k']['j'])",
    "a stored list": "a = [1]\nheld[0] = a\nheld[0].append(2)\nprobe(a)",
    "a loop over lists": "a = [1]\nfor each in (a, b):\n  each.append(2)\nprobe(a)",
    "a list in ever more lists": "a = b = [1]\nwhile c:\n  b = [b]\nprobe(a)",
    "a deleted item": "a = [1, 2]\ndel a[0]\nprobe(a[0])",
    "a generator": "def f():\n  yield 2\n  return 1\nprobe(f())",
    "a coroutine": "async def f(): return 1\nprobe(f())",
    "a missing return": "def f():\n  if c: return 1\nprobe(f())",
    "a bare return": "def f():\n  if c: return\n  return 1\nprobe(f())",
    "a decorated result": "@wrap\ndef f(): return 1\nprobe(f())",
    "a decorated parameter": "@wrap\ndef f(a): probe(a)\nf(1)",
    "cls": "class A:\n  def __init__(self, a): probe(a)\n"
    "  @classmethod\n  def make(cls): return cls(2)\nA(1)",
    "an operator": "class A:\n  def __call__(self, a): probe(a)\nA().__call__(1)\nA()(2)",
    "getattr": "class A:\n  def f(self, a): probe(a)\nA().f(1)\ngetattr(A(), 'f')(2)",
    "a spread call": "def f(a=1): probe(a)\nf()\nf(**given)",
}
FIXED = {
    "an earlier star import": "from lib import *\nN = 2\nprobe(N)",
    "a star import without the name": "n = 2\nfrom lib import *\nprobe(n)",
    "another module's variable": "import lib, local\nlib.N = 3\nprobe(local.N)",
    "a map that is used at once": "n = 2\nlist(map(lambda i: probe(n), given))\nn = 3",
    "setattr of another name": BOX + "box = Box()\nsetattr(box, 'm', 2)\nprobe(box.n + 1)",
    "a method before": BOX
    + "    self.n = self.f()\n    probe(self.n)\n  def f(self):\n    self.n = 3\n    return 2",
    "a callee that only reads": "def f(sizes): return sizes[0]\na = [2]\nn = f(a)\nprobe(a[0])",
    "a name that is used again": "a = [2]\nprobe(a[0])\na = []\na.append(1)",
    "returns on all paths": "def f():\n  if c:\n    return 2\n  else:\n    return 2\nprobe(f())",
    "an abstract method": "class A:\n  def n(self): raise NotImplementedError\n"
    "  def f(self): probe(self.n())\nclass B(A):\n  def n(self): return 2",
    "a method of the class": "class A:\n  def f(self, a, b=2): probe(b)\nA.f(A(), 1)",
    "a positional self": "class A:\n  def f(self, /, a, b): probe(a)\nA().f(2, 3)",
}


@pytest.mark.parametrize("case", VARYING)
def test_a_value_that_can_vary_is_no_constant(case):
    text = VARYING[case]
    for facts, place in (probed({"main.py": text, **FILES}), probed_alone(text)):
        assert facts.constants.of(place) is None


@pytest.mark.parametrize("case", FIXED)
def test_a_value_that_only_looks_so_stays_a_constant(case):
    facts, place = probed({"main.py": FIXED[case], **FILES})
    assert facts.constants.of(place) == 2


def test_a_function_that_can_run_out_can_give_none():
    facts, place = probed_alone("def f():\n  if c: return 1\nprobe(f())")
    assert facts.types.of(place).kinds == {Kind.INTEGER, Kind.NONE}


def test_a_lambda_runs_after_the_try_that_defines_it():
    _, place = probed_alone("try:\n  f = lambda: probe(tf.pack)\nexcept AttributeError:\n  f = 1")
    assert not is_guarded(place.module, place.node)


def test_a_guard_whose_names_double_is_evaluated_once_for_each():
    names = "".join(f"v{n + 1} = (v{n}, v{n})\n" for n in range(60))
    _, place = probed_alone(f"v0 = sys.version\n{names}if not v60:\n  probe(tf.pack)")
    assert is_guarded(place.module, place.node)
