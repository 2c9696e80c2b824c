"""Saves and restores flat cuDNN parameters in the canonical form, as `tf.contrib.cudnn_rnn` did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.training.saving.saveable_object import SaveableObject, SaveSpec

from . import cudnn_weights
from .contrib_cudnn_ops import _canonical, _packed, _unpacked
from .cudnn_weights import CUDNN_INPUT_LINEAR_MODE as _LINEAR
from .cudnn_weights import CUDNN_RNN_UNIDIRECTION as _ONE_WAY
from .cudnn_weights import CellWeights, Stack, in_groups


class CudnnParamsFormatConverter:
    _rnn_mode: str

    def __init__(
        self,
        num_layers: int,
        num_units: int,
        input_size: int,
        num_proj: int | None = None,
        input_mode: str = _LINEAR,
        direction: str = _ONE_WAY,
    ) -> None:
        sizes = num_layers, num_units, input_size
        self._stack = Stack(self._rnn_mode, *sizes, input_mode, direction, num_proj)

    def _opaque_to_cu_canonical(self, opaque_param: Any) -> tuple[list[Any], list[Any]]:
        return _unpacked(self._stack, opaque_param)

    def opaque_to_tf_canonical(self, opaque_param: Any) -> tuple[list[Any], ...]:
        """All kernels, all biases, and the projections if there are any."""
        cells = _canonical(self._stack, opaque_param)
        kernels, biases = ([part for cell in cells for part in cell[kind]] for kind in (0, 1))
        projections = [cell.projection for cell in cells]
        return (kernels, biases, projections) if self._stack.projected else (kernels, biases)

    def tf_canonical_to_opaque(self, tf_canonicals: Sequence[Any], weights_proj: Any = None) -> Any:
        count = self._stack.cells
        kernels, biases = (in_groups(half, count) for half in in_groups(tf_canonicals, 2))
        cells = map(CellWeights, kernels, biases, weights_proj or [None] * count)
        parts = list(map(self._stack.for_cudnn, range(count), cells))
        return _packed(*([part for cell in parts for part in cell[kind]] for kind in (0, 1)))


class CudnnParamsFormatConverterLSTM(CudnnParamsFormatConverter):
    _rnn_mode = cudnn_weights.CUDNN_LSTM


class CudnnParamsFormatConverterGRU(CudnnParamsFormatConverter):
    _rnn_mode = cudnn_weights.CUDNN_GRU


class CudnnParamsFormatConverterTanh(CudnnParamsFormatConverter):
    _rnn_mode = cudnn_weights.CUDNN_RNN_TANH


class CudnnParamsFormatConverterRelu(CudnnParamsFormatConverter):
    _rnn_mode = cudnn_weights.CUDNN_RNN_RELU


class CudnnOpaqueParamsSaveable(SaveableObject):  # type: ignore[misc]
    """Goes into a `Saver`'s list, or the collection `SAVEABLE_OBJECTS`."""

    _format_converter_cls: Any

    def __init__(
        self,
        opaque_params: Any,
        num_layers: int,
        num_units: int,
        input_size: int,
        input_mode: str = _LINEAR,
        direction: str = _ONE_WAY,
        scope: Any = None,
        name: str = "cudnn_rnn_saveable",
    ) -> None:
        sizes, self._variables = (num_layers, num_units, input_size), opaque_params
        self.format_converter = self._format_converter_cls(*sizes, None, input_mode, direction)
        stack, prefix = self.format_converter._stack, getattr(scope, "name", scope) or ""
        names = (
            f"{prefix}/{stack.scope(cell)}/{part}{kind}".lstrip("/")
            for kind in ("kernel", "bias")
            for cell in range(stack.cells)
            for part in stack.parts
        )
        tensors = tf.nest.flatten(self.format_converter.opaque_to_tf_canonical(opaque_params))
        specs = [SaveSpec(tensor, "", next(names)) for tensor in tensors]
        super().__init__(tf.identity(opaque_params), specs, name)

    def restore(self, restored_tensors: Sequence[Any], restored_shapes: Any) -> Any:
        params = self.format_converter.tf_canonical_to_opaque(restored_tensors)
        return tf.compat.v1.assign(self._variables, params, validate_shape=False)


class CudnnLSTMSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterLSTM


class CudnnGRUSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterGRU


class CudnnRNNTanhSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterTanh


class CudnnRNNReluSaveable(CudnnOpaqueParamsSaveable):
    _format_converter_cls = CudnnParamsFormatConverterRelu
