"""Which calls seed a graph, and whether a random call has a seed of its own."""

import ast

from tfmigrate.codemods.analysis.apis.traits import Trait, seed_position, traits_of
from tfmigrate.codemods.analysis.arguments import argument_at, is_constant
from tfmigrate.codemods.analysis.place import Place
from tfmigrate.codemods.analysis.values import Values

GRAPH_SEEDS = {"tf.set_random_seed", "tf.random.set_random_seed", "tf.random.set_seed"}
# For datasets, which are not traced: by the first of these words that the name holds.
_POSITIONS = {"shuffle_and_repeat": 2, "shuffle": 1, "make_batched_features": 9, "make_csv": 13}


def is_seeded(values: Values, call: Place, api: str = "") -> bool:
    """Whether its seed can be other than None. `api` names a callee that a variable holds."""
    node, name = call.node, api or call.called_api or call.called_method
    assert isinstance(node, ast.Call)
    if Trait.RANDOM not in (traits_of(name) or ()):
        position = next((at for word, at in _POSITIONS.items() if word in name), 2)
    elif (position := seed_position(name) or 0) == 0:
        return True  # A distribution, whose methods take the seed.
    others = (k.value for k in node.keywords if k.arg in (None, "shuffle_seed"))
    seeds = [argument_at(node, position, "seed"), *others]
    origins = (origin for seed in seeds if seed for origin in values.origins(call.at(seed)))
    return not all(is_constant(origin.node, None) for origin in origins)
