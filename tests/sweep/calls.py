"""Derives the calls to compare, from TF 1.15's signatures, its op registry and recipes.txt."""

import ast
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from itertools import product
from pathlib import Path

from tfmigrate.codemods.analysis.apis import catalog

_CALLEE = "CALLEE"
# The first call of a function meets every edge, and later ones meet these.
_MAIN_EDGES = ("nan", "ties", "empty", "unknown", "negative", "beyond", "odd")
_WRAPPER_EDGES = ("nan", "unknown", "beyond")
# What stands in for a parameter that no table names, the likeliest first.
_TENSORS = [
    "x(3, 7)",
    "x(2, 5, 5, 3)",
    "ids(3, 7)",
    "text()",
    "flags(3, 7)",
    "waves(2, 4, 4)",
    "x(7)",
]
_TYPED = {"string": "text()", "bool": "flags(3, 7)", "int32": "ids(3)", "int64": "longs(3)"}


def sections(file):
    """The lines `names: text` of each `[section]` of a file here. Indented lines continue one."""
    found = defaultdict(list)
    for line in re.sub(r"\n +", " ", Path(__file__).with_name(file).read_text()).splitlines():
        if line.startswith("["):
            section = found[line.strip("[]")]
        elif line and not line.startswith("#"):
            names, _, text = line.partition(":")
            section.append((" ".join(map(_spelled_out, names.split())).split(), text.strip()))
    return found


def _spelled_out(name):
    return " ".join(alternatives(name))


def alternatives(text):
    """Each way to choose in the groups `«a|b»` of a text."""
    parts = re.split("«(.*?)»", text)
    choices = [part.split("|") if n % 2 else [part] for n, part in enumerate(parts)]
    return ["".join(chosen) for chosen in product(*choices)]


RECIPES = sections("recipes.txt")
_REQUIRED, _OPTIONAL = (
    {name: text.split("; ") for names, text in RECIPES[section] for name in names}
    for section in ("required", "optional")
)


@dataclass
class Function:
    """One callable of TF 1.15, under all its names, and each call of it with an edge."""

    names: list
    facts: dict
    calls: dict = field(default_factory=dict)

    @property
    def name(self):
        return self.names[0]

    @property
    def is_reached(self):
        """Whether some call of it gave values on TF 1.15."""
        return any("values" in r and "interface(" not in c for (c, _), r in self.calls.items())

    @property
    def is_raw(self):
        return self.name.startswith("raw_ops.")

    @property
    def is_contrib(self):
        return self.name.startswith("contrib.")

    @property
    def recipes(self):
        texts = (text for names, text in RECIPES["calls"] if self.matches(names))
        return [one for text in texts for one in alternatives(text)]

    def is_in(self, section):
        return bool(_expression(tuple(_listed(section))).match(self.name))

    def matches(self, patterns):
        return any(map(_expression(tuple(patterns)).match, self.names))


@cache
def _expression(patterns):
    return re.compile("|".join(map(translate, patterns)))


def functions(original):
    """Every public callable, dataset method and contrib name with a successor."""
    names = [name for name, fate in catalog.table("public")["fates"].items() if fate != "new"]
    for module, entry in catalog.table("contrib").items():
        moved = [name for name, target in entry["moved"].items() if target[0] != ">"]
        family = module.removeprefix("tensorflow.")
        if module.count(".") == 2:
            names += [f"{family}.{name}" for name in [*entry["same"].split(), *moved]]
    members = original.ask("describe", "tf.data.Dataset")["members"]
    names += [f"data.Dataset.{name}" for name in members]
    packages = tuple(f"{package}." for package in _listed("packages"))
    names = [name for name in names if "." not in name or name.startswith(packages)]
    names.append("keras.layers.Dense")
    names.sort(key=lambda name: (name.startswith("contrib"), name.count("."), name))
    described = original.ask("describe all", [f"tf.{name}" for name in names])
    found = {}
    for name, facts in zip(names, described, strict=True):
        if facts:
            found.setdefault(facts["identity"], Function([], facts)).names.append(name)
    # A raw op is swept through the function of its name, if there is one.
    words = Counter(_word(function.name) for function in found.values())
    return [
        function
        for function in found.values()
        if not function.matches(_listed("no op functions"))
        and not (function.is_raw and words[_word(function.name)] > 1)
        and (function.recipes or function.is_contrib or not function.facts["is_class"])
    ]


def _listed(section):
    return [name for names, _ in RECIPES[section] for name in names]


def _word(name):
    return name.rpartition(".")[2].lower().replace("_", "")


def derive(function, original):
    """Fills in `function.calls` with those that TF 1.15 builds, and what they gave there."""

    def add(code, edge=""):
        result = original.ask("call", code, edge)
        if result["stage"] != "build":
            function.calls[code, edge] = result
        return result

    if function.is_contrib:
        add(f"interface(tf.{function.name})")
    is_stateful = function.is_raw and function.facts.get("is_stateful", True)
    if is_stateful or function.is_in("not called"):
        return
    varied = set()
    for template in function.recipes or _guess(function, original):
        template = _seeded(_whole(template, function), function)
        code = _code(template, function.name)
        result = add(code)
        if "values" not in result:
            continue
        is_first, is_wrapper = not varied, function.is_in("wrappers")
        is_thorough = is_first and not is_wrapper
        edges = _WRAPPER_EDGES[: 3 * is_first] if is_wrapper else _MAIN_EDGES
        for edge in result["edges"]:
            if is_thorough or edge in edges:
                add(code, edge)
        is_plain = not result["variable names"] and "is_dataset" not in result
        if is_thorough and is_plain and "seed=" not in code:
            add(code, "eager nan")
        for key, variant in _variants(template, function):
            if key not in varied:
                varied.add(key)
                add(_code(variant, function.name))
        for alias in function.names[1:] if is_first else ():
            if catalog.fate(alias) != "same":
                add(_code(template, alias))
        varied.add(None)


def _whole(recipe, function):
    """A tensor's operators have no name to call."""
    is_whole = "@" in recipe or function.name in ("Tensor", "RaggedTensor")
    return recipe if is_whole else f"@({recipe})"


def _code(template, name):
    return template.replace(".@", "." + name.rpartition(".")[2]).replace("@", f"tf.{name}")


def _guess(function, original):
    """The first arguments that TF 1.15 runs, chosen by each parameter's name or registered type."""
    required = [name for name, default in function.facts["parameters"] if default is None]
    types, choices = function.facts.get("inputs", {}), function.facts.get("choices", {})
    tries = {}
    for rank, tensor in product(range(2), _TENSORS):
        options = (
            choices.get(name) or _REQUIRED.get(name) or [_TYPED.get(types.get(name), tensor)]
            for name in required
        )
        values = [option[min(rank, len(option) - 1)] for option in options]
        if function.is_raw:
            values = [f"{name}={value}" for name, value in zip(required, values, strict=True)]
        tries[_code(f"@({', '.join(values)})", function.name)] = ", ".join(values)
    found = original.ask("first", *tries) if required and not function.facts["is_class"] else None
    return [tries[found]] if isinstance(found, str) else []


def _parse(template):
    tree = ast.parse(template.replace("@", _CALLEE), mode="eval")
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return tree, next((c for c in calls if ast.unparse(c.func).endswith(_CALLEE)), None)


def _with(template, args, keywords):
    tree, call = _parse(template)
    call.args = [ast.Name(code) for code in args]
    call.keywords = [ast.keyword(name, ast.Name(code)) for name, code in keywords.items()]
    return ast.unparse(tree).replace(_CALLEE, "@")


def _arguments(template):
    call = _parse(template)[1]
    return [*map(ast.unparse, call.args)], {k.arg: ast.unparse(k.value) for k in call.keywords}


def _seeded(template, function):
    names = [name for name, _ in function.facts["parameters"]]
    if "seed" not in names or not _parse(template)[1]:
        return template
    args, keywords = _arguments(template)
    return (
        template
        if names.index("seed") < len(args)
        else _with(template, args, {"seed": "1"} | keywords)
    )


def _variants(template, function):
    """The call with one thing changed. Each comes with a key that says which."""
    if not _parse(template)[1]:
        return
    args, keywords = _arguments(template)
    defaults = dict(function.facts["parameters"])
    names = list(defaults)
    literals = (lambda _: ()) if function.is_in("wrappers") else _literals
    for place, code in enumerate(args):
        for kind, other in enumerate(literals(code)):
            yield (
                (place, kind),
                _with(template, [*args[:place], other, *args[place + 1 :]], keywords),
            )
    for name, code in keywords.items():
        for kind, other in enumerate(literals(code) if name != "seed" else ()):
            yield (name, kind), _with(template, args, keywords | {name: other})
    for name in names[len(args) :]:
        flipped = {"True": ["False"], "False": ["True"]}.get(defaults[name])
        options = function.facts.get("choices", {}).get(name) or flipped or _OPTIONAL.get(name, ())
        # Only trainable weights get fixed values.
        for option in options if name not in (*keywords, "trainable") else ():
            yield (name, option), _with(template, args, keywords | {name: option})
    if len(args) <= len(names) and not {"_sentinel", "keyword_required"} & set(names):
        given = dict(zip(names, args, strict=False)) | keywords
        whole = {name: code for name, code in (defaults | given).items() if code != "..."}
        yield "by keyword", _with(template, [], whole)
        if list(whole) == names:
            yield "by place", _with(template, whole.values(), {})


def _literals(code):
    """A number or a list of whole numbers: at its edges, and in other types."""
    tensors = [f"tf.constant({code})", f"tf.constant({code}, tf.int64)"]
    if re.fullmatch(r"-?\d+", code):
        return [*tensors, f"{code}.0", "0", "-1", "9"]
    if re.fullmatch(r"-?\d*\.\d+", code):
        return [tensors[0], "0.0", "1", "-0.5", "2.5"]
    if re.fullmatch(r"\[[-\d, \[\]]+\]", code):
        return [*tensors, re.sub(r"\d+", r"\g<0>.0", code)]
    return []
