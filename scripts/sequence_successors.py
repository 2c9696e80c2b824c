"""The entries of name_successors.py for contrib's CRF, RNN and seq2seq families."""

_SEQ2SEQ, _RNN = "seq2seq.python.ops", "rnn.python.ops"
_CUDNN_OPS, _CUDNN_LAYERS = (
    "cudnn_rnn.python.ops.cudnn_rnn_ops",
    "cudnn_rnn.python.layers.cudnn_rnn",
)
_CUDNN_CONSTANTS = [
    *("RNN_UNIDIRECTION", "RNN_BIDIRECTION"),
    *(f"INPUT_{mode}_MODE" for mode in ("LINEAR", "SKIP", "AUTO")),
    *(
        mode + suffix
        for mode in ("LSTM", "GRU", "RNN_RELU", "RNN_TANH")
        for suffix in ("", "_PARAMS_PER_LAYER")
    ),
]


def _supplied(old_module: str, shim_module: str, names: str) -> dict[str, str]:
    return {
        f"contrib.{old_module}.{name}": f"tfmigrate_compat.contrib_{shim_module}:{name}"
        for name in names.split()
    }


MODULES = {
    f"contrib.{old_module}": f"tfmigrate_compat.contrib_{shim_module}:"
    for old_module, shim_module in {
        "crf": "crf",
        "crf.python.ops.crf": "crf",
        "legacy_seq2seq.python.ops.seq2seq": "legacy_seq2seq",
    }.items()
}

SHIM_FAMILIES = {
    "beam_search": f"{_SEQ2SEQ}.beam_search_decoder",
    "beam_trees": "seq2seq",
    "cudnn_cells": "cudnn_rnn",
    "cudnn_ops": _CUDNN_OPS,
    "cudnn_saving": _CUDNN_OPS,
    "keras_attention": f"{_SEQ2SEQ}.attention_wrapper",
    "keras_decoders": "seq2seq",
    "keras_loss": f"{_SEQ2SEQ}.loss",
    "samplers": f"{_SEQ2SEQ}.sampler",
    "decoding_helpers": f"{_SEQ2SEQ}.helper",
    "monotonic_attention": "seq2seq",
    "rnn_fused": "rnn",
    **dict.fromkeys(
        ("rnn_cells", "rnn_convolution", "rnn_grids", "rnn_lstms", "rnn_memory", "rnn_wrappers"),
        f"{_RNN}.rnn_cell",
    ),
}

# Private names, and public ones that only their own module had.
NAMES = {
    **_supplied(
        f"{_SEQ2SEQ}.attention_wrapper",
        "attention",
        "_BaseAttentionMechanism _bahdanau_score _compute_attention _luong_score "
        "_maybe_mask_score _prepare_memory",
    ),
    **_supplied(
        f"{_SEQ2SEQ}.attention_wrapper",
        "monotonic_attention",
        "_BaseMonotonicAttentionMechanism _monotonic_probability_fn",
    ),
    **_supplied(
        f"{_SEQ2SEQ}.beam_search_decoder",
        "beam_search",
        "_beam_search_step _check_batch_beam _get_scores _length_penalty _mask_probs "
        "_maybe_tensor_gather_helper _tensor_gather_helper",
    ),
    **_supplied(f"{_SEQ2SEQ}.beam_search_decoder", "beam_trees", "gather_tree_from_array"),
    **_supplied(f"{_SEQ2SEQ}.decoder", "decoding", "_create_zero_outputs"),
    **_supplied(f"{_SEQ2SEQ}.helper", "decoding", "_unstack_ta categorical_sample"),
    **_supplied(f"{_SEQ2SEQ}.sampler", "decoding", "_unstack_ta categorical_sample"),
    **_supplied(f"{_SEQ2SEQ}.sampler", "decoding_helpers", "bernoulli_sample"),
    **_supplied(
        f"{_SEQ2SEQ}.attention_wrapper",
        "keras_attention",
        "_BaseAttentionMechanismV2 _BaseMonotonicAttentionMechanismV2",
    ),
    **_supplied(f"{_SEQ2SEQ}.decoder", "keras_decoders", "BaseDecoder"),
    **_supplied(f"{_SEQ2SEQ}.basic_decoder", "keras_decoders", "BasicDecoderV2"),
    **_supplied(f"{_SEQ2SEQ}.beam_search_decoder", "keras_decoders", "BeamSearchDecoderV2"),
    **_supplied(_CUDNN_LAYERS, "cudnn_rnn", "_CudnnRNN"),
    **_supplied(_CUDNN_OPS, "cudnn_ops", "_CudnnRNN _CudnnRNNNoInputC _cudnn_rnn"),
    **{
        f"contrib.{home}.CUDNN_{name}": f"tfmigrate_compat.cudnn_weights:CUDNN_{name}"
        for home in (_CUDNN_OPS, _CUDNN_LAYERS, "cudnn_rnn")
        for name in _CUDNN_CONSTANTS
    },
    **_supplied("legacy_seq2seq", "legacy_seq2seq", "_extract_argmax_and_embed"),
    **_supplied("legacy_seq2seq.python.ops.seq2seq", "legacy_seq2seq", "_extract_argmax_and_embed"),
    **_supplied(f"{_RNN}.rnn_cell", "rnn_convolution", "_conv"),
    f"contrib.{_SEQ2SEQ}.beam_search_decoder._tile_batch": (
        "tfmigrate_compat.contrib_seq2seq:tile_batch"
    ),
    f"contrib.{_RNN}.lstm_ops._block_lstm": "tfmigrate_compat.block_kernels:block_lstm",
    f"contrib.{_RNN}.lstm_ops._lstm_block_cell": "tfmigrate_compat.block_kernels:lstm_block_cell",
    f"contrib.{_RNN}.rnn_cell._norm": "tfmigrate_compat.cell_parts:layer_norm",
    **dict.fromkeys(
        (
            f"contrib.{_RNN}.rnn_cell._get_concat_variable",
            "python.ops.rnn_cell._get_concat_variable",
        ),
        "tfmigrate_compat.cell_parts:sharded_kernel",
    ),
    **{
        f"{home}._Linear": "tfmigrate_compat.cell_parts:Linear"
        for home in ("contrib.rnn", f"contrib.{_RNN}.core_rnn_cell", "python.ops.rnn_cell_impl")
    },
    f"contrib.{_RNN}.core_rnn_cell._linear": "tfmigrate_compat.contrib_rnn:linear",
    **{
        f"contrib.rnn.{name}": f"tensorflow.python.ops.rnn_cell_impl:{name}"
        for name in ("_BIAS_VARIABLE_NAME", "_WEIGHTS_VARIABLE_NAME")
    },
}
