"""Arguments with which build_effect_table.py can call TensorFlow's functions.

Each is a Python expression, evaluated in the graph that is being traced.
"""

import random
import re
from collections.abc import Iterator

_TRIES = 120

IMAGE, IMAGES = "tensor('float32', 4, 4, 3)", "tensor('float32', 2, 4, 4, 3)"
MATRIX, VECTOR = "tensor('float32', 2, 2)", "tensor('float32', 2)"
INDICES, LABELS = "tensor('int32', 2)", "tensor('int64', 2, 1)"
TEXT, TEXTS, TRUTH = "tensor('string')", "tensor('string', 2)", "tensor('bool')"
_TENSORS = [
    *(MATRIX, IMAGE, IMAGES, VECTOR, INDICES, TEXTS, TEXT, "sparse()", "tensor('bool', 2)"),
    *("tensor('float32')", "tensor('float32', 2, 2, 2)", "tensor('complex64', 2, 2, 2)"),
    *("tensor('int32', 2, 2)", "tensor('float32', 2, 2, 2, 2, 2)", f"[{MATRIX}, {MATRIX}]"),
]
_ANY = [*_TENSORS, "1", "2", "0.5", "[2, 2]", "[0]", "'a'", "tf.float32"]

# What a parameter takes, by the first pattern that fits its name.
_BY_NAME = {
    r"images?|img\d": [IMAGE, IMAGES, "tensor('uint8', 4, 4, 3)", "tensor('float32', 4, 4, 1)"],
    r"sp_\w+|sparse_tensor": ["sparse()", "[sparse(), sparse()]", "sparse('int64')"],
    r"contents|serialized|input_bytes|bytes|records|filename|source|string_tensor": [TEXT, TEXTS],
    r"(\w+_)?d?type|Tout": ["tf.float32", "tf.int32"],
    r"(\w+_)?shape|size|dims|multiples|perm|begin|end": ["[2, 2]", "[2, 2, 3]", "[2]", "1"],
    r"axis|\w*dim|offset_\w+|mode": ["0", "1", "[0]"],
    r"(target|crop)_(height|width)|depth|k|num\w*|\w+_(size|length|step|steps|max)": ["2", "1"],
    r"lower|min_\w+|max_delta|\w+_(factor|rate|fraction)|delta": ["0.25", "50"],
    r"upper|max_\w+": ["0.5", "75", "2"],
    r"name|scope|key|pattern|rewrite|\w+_(file|key)|\w*encoding": ["'a'", "'UTF-8'"],
    r"padding": ["'SAME'"],
    r"strides|ksize|ksizes|sizes|rates": ["[1, 1, 1, 1]", "1"],
    r"paddings|crops": ["[[1, 1], [1, 1]]"],
    r"(\w+_)?(indices|ids|index)|lengths|labels": [INDICES, LABELS, MATRIX, "tensor('int32')"],
    r"true_classes": [LABELS],
    r"seed": [INDICES],
    r"global_step": ["tensor('int64')"],
    r"condition|pred|mask|unique": [TRUTH, "tensor('bool', 2)", "True"],
    r"ref|var|variable": ["variable()"],
    r"boxes": ["tensor('float32', 2, 4)", "tensor('float32', 2, 2, 4)"],
    r"fn|func|f": ["lambda first, *_: first"],
    r"features": [MATRIX, "{'a': tf.FixedLenFeature([], tf.int64)}"],
    r"mapping|vocabulary_list|keys": [TEXTS],
}

_ONE = "lambda: tf.constant(1)"
_PAIRS = "tf.lookup.KeyValueTensorInitializer(['a'], [1], value_dtype=tf.int64)"
_SAMPLER = {"num_true": "1", "num_sampled": "1", "unique": "False", "range_max": "2"}
_BOX = {"image_size": "tensor('int32', 3)", "bounding_boxes": "tensor('float32', 1, 1, 4)"}
# The arguments that no search would find, by a pattern for the last part of the function's name.
RECIPES: dict[str, dict[str, str]] = {
    "cond|smart_cond": {"pred": TRUTH, "true_fn": _ONE, "false_fn": _ONE},
    "case": {"pred_fn_pairs": f"[({TRUTH}, {_ONE}), ({TRUTH}, {_ONE})]", "default": _ONE},
    "switch_case": {"branch_index": "tensor('int32')", "branch_fns": f"[{_ONE}]"},
    "while_loop": {"cond": "lambda i: i < 2", "body": "lambda i: i + 1", "loop_vars": "[0]"},
    "Assert|Print": {"data": f"[{VECTOR}]"},
    "print|group|no_op": {},
    "py_func|py_function|numpy_function": {"func": "abs", "inp": "[1.0]", "Tout": "tf.float32"},
    "dropout": {"keep_prob": "0.5"},
    "(random_|truncated_)?(uniform|normal|gamma|poisson)": {"shape": "[2]"},
    r"\w+_candidate_sampler": {**_SAMPLER, "unigrams": "[1, 1]"},
    r"\w*sample_distorted_bounding_box": _BOX,
    r"(crop|pad)_to_bounding_box": {"target_height": "4", "target_width": "4"},
    "crop_and_resize": {"image": IMAGES, "box_ind": INDICES, "crop_size": "[2, 2]"},
    "random_jpeg_quality": {"min_jpeg_quality": "50", "max_jpeg_quality": "75"},
    "decode_csv": {"record_defaults": "[[0.0]]"},
    "decode_raw": {"input_bytes": TEXT, "out_type": "tf.uint8"},
    r"parse_(single_)?sequence_example": {"context_features": "{'a': tf.VarLenFeature(tf.int64)}"},
    "where": {"x": VECTOR, "y": VECTOR},
    "split": {"value": MATRIX, "num_or_size_splits": "2", "input": TEXTS},
    "strided_slice": {"begin": "[0]", "end": "[1]"},
    "reverse_sequence": {"seq_lengths": INDICES, "seq_axis": "1"},
    "einsum": {"*": f"['ij->ji', {MATRIX}]"},
    "meshgrid|compose_transforms": {"*": "[tensor('float32', 8)]"},
    "transform": {"images": IMAGE, "transforms": "tensor('float32', 8)"},
    r"(depthwise_)?conv2d(_transpose)?": {
        **{"input": IMAGES, "inputs": IMAGES, "filter": "tensor('float32', 1, 1, 3, 3)"},
        **{"strides": "[1, 1, 1, 1]", "padding": "'SAME'"},
    },
    "pad": {"paddings": "[[1, 1], [1, 1]]"},
    "string_join|join": {"inputs": f"[{TEXT}, {TEXT}]"},
    "SparseTensor": {"indices": "[[0]]", "values": "[1]", "dense_shape": "[1]"},
    "sparse_to_dense": {"sparse_indices": "[0]", "output_shape": "[2]", "sparse_values": "1"},
    r"piecewise_constant\w*": {"x": "tensor('int32')", "boundaries": "[1]", "values": "[1, 2]"},
    r"(get_\w*|model_|Ref|Resource)?[vV]ariable": {"initial_value": "1.0", "shape": "[]"},
    "control_dependencies": {"control_inputs": "[]"},
    "with_dependencies": {"dependencies": "[]", "output_tensor": VECTOR},
    "device": {"device_name_or_function": "'/cpu:0'"},
    "variable_scope": {"name_or_scope": "'a'"},
    "arg_scope": {"list_ops_or_scope": "[]"},
    "TensorArray": {"size": "2"},
    r"(Static)?HashTable(V1)?": {"initializer": _PAIRS, "default_value": "0"},
    r"StaticVocabularyTable|IdTableWithHashBuckets": {
        "initializer": _PAIRS,
        "table": "None",
        "num_oov_buckets": "1",
    },
    r"\w+_table_from_file": {"vocabulary_file": "'a'"},
    r"Bernoulli|Categorical|Multinomial": {"probs": VECTOR, "total_count": "2.0"},
    "MultivariateNormalDiag": {"loc": VECTOR},
    "add_to_collections": {"names": "['a']"},
    "expand_dims": {"axis": "0"},
    "substr": {"input": TEXT, "pos": "0", "len": "1"},
    r"(string_)?to_number": {"string_tensor": TEXT},
    r"(string_)?to_hash_bucket": {"string_tensor": TEXT, "num_buckets": "2"},
    "format": {"template": "'{}'", "inputs": VECTOR},
    r"depth_to_space|(space|batch)_to_(space|batch)": {
        "input": "tensor('float32', 4, 2, 2, 4)",
        "block_size": "2",
        "paddings": "[[0, 0], [0, 0]]",
        "crops": "[[0, 0], [0, 0]]",
    },
    r"extract_(image_)?patches": {"images": IMAGES, "sizes": "[1, 1, 1, 1]", "ksizes": "None"},
    "ssim": dict.fromkeys(["img1", "img2"], "tensor('float32', 11, 11, 1)"),
    "extract_glimpse": {"input": IMAGES, "size": "[2, 2]", "offsets": MATRIX},
    r"(assert|verify_tensor)_all_finite": {"t": VECTOR, "msg": "'a'"},
    "count_nonzero": {"input_tensor": VECTOR},
    "deserialize_many_sparse": {"serialized_sparse": "tensor('string', 2, 3)"},
    "Beta": {"concentration1": "1.0", "concentration0": "1.0"},
    "TextFileInitializer": {
        **{"filename": "'a'", "key_dtype": "tf.string", "value_dtype": "tf.int64"},
        **{"key_index": "-2", "value_index": "-1"},
    },
    "BackupHandler": dict.fromkeys(["handler", "backup"], "slim.tfexample_decoder.Tensor('a')"),
    "TFExampleDecoder": {"keys_to_features": "{}", "items_to_handlers": "{}"},
    "BoundingBox": {"keys": "['a', 'b', 'c', 'd']"},
}


def candidates(name: str, required: list[str], optional: list[str]) -> Iterator[dict[str, str]]:
    """Arguments by parameter, the likeliest first. `*` stands for positional arguments."""
    recipe = next((given for p, given in RECIPES.items() if re.fullmatch(p, name)), {})
    required = [] if "*" in recipe else required
    fixed = {key: code for key, code in recipe.items() if key in (*required, *optional, "*")}
    pools = {
        parameter: next((pool for p, pool in _BY_NAME.items() if re.fullmatch(p, parameter)), None)
        for parameter in required
        if parameter not in fixed
    }
    chance, tried = random.Random(0), []
    for turn in range(_TRIES):
        is_early = turn < 2 * len(_TENSORS)
        alike = _TENSORS[turn % len(_TENSORS)]
        given = fixed | {
            parameter: (pool[0] if turn < len(_TENSORS) else chance.choice(pool))
            if pool and (is_early or chance.random() < 0.8)
            else (alike if is_early else chance.choice(_ANY))
            for parameter, pool in pools.items()
        }
        if given not in tried:
            tried.append(given)
            yield given


def variants(given: dict[str, str], defaults: dict[str, object]) -> Iterator[dict[str, str]]:
    """Calls that may build other ops: with open shapes, tensors for numbers, each flag turned."""
    for maker in ("open_tensor(", "shapeless_tensor("):
        # A record is a scalar, or it would not parse.
        yield {k: c if k == "serialized" else c.replace("tensor(", maker) for k, c in given.items()}
    for key, code in given.items():
        if re.fullmatch(r"[\d.\[\], ]+", code):
            yield given | {key: f"unknown({code})"}
    for key, default in defaults.items():
        if isinstance(default, bool):
            yield given | {key: str(not default)}
        elif isinstance(default, int | float):
            yield given | {key: f"unknown({float(default)})"}
