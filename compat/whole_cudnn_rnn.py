"""All of `tf.contrib.cudnn_rnn` in one module, for a program that looks its names up."""

# ruff: noqa: F401
from .contrib_cudnn_cells import CudnnCompatibleGRUCell, CudnnCompatibleLSTMCell
from .contrib_cudnn_rnn import CudnnGRU, CudnnLSTM, CudnnRNNRelu, CudnnRNNTanh
from .contrib_cudnn_saving import (
    CudnnGRUSaveable,
    CudnnLSTMSaveable,
    CudnnParamsFormatConverterGRU,
    CudnnParamsFormatConverterLSTM,
    CudnnParamsFormatConverterRelu,
    CudnnParamsFormatConverterTanh,
    CudnnRNNReluSaveable,
    CudnnRNNTanhSaveable,
)
