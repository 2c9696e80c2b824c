"""Whether a random call has a seed of its own."""

import ast

from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Values

# By the first of these words that the function's name holds.
_POSITIONS = {"shuffle_and_repeat": 2, "flip": 1, "shuffle": 1, "crop": 2, "brightness": 2}
_POSITIONS |= {"hue": 2, "multinomial": 2, "contrast": 3, "saturation": 3, "quality": 3}
_POSITIONS |= {"make_batched_features": 9, "make_csv": 13, "dropout": 3, "uniform": 4, "normal": 4}


def is_seeded(values: Values, call: Place, api: str = "") -> bool:
    """Whether its seed can be other than None. `api` names a callee that a variable holds."""
    node, name = call.node, api or call.called_api or call.called_method
    assert isinstance(node, ast.Call)
    position = next((at for word, at in _POSITIONS.items() if word in name), 2)
    others = (k.value for k in node.keywords if k.arg in (None, "shuffle_seed"))
    seeds = [argument_at(node, position, "seed"), *others]
    origins = (origin for seed in seeds if seed for origin in values.origins(call.at(seed)))
    return not all(is_constant(origin.node, None) for origin in origins)
