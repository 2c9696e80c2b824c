"""All of `tf.contrib.rnn` in one module, for a program that looks its names up."""

# ruff: noqa: F401
import tensorflow as tf
from tensorflow.python.ops import rnn as _rnn

from .cell_parts import LayerRNNCell, LSTMStateTuple, RNNCell
from .contrib_rnn import (
    EmbeddingWrapper,
    GRUBlockCell,
    GRUBlockCellV2,
    InputProjectionWrapper,
    LayerNormBasicLSTMCell,
    LSTMBlockCell,
    OutputProjectionWrapper,
    stack_bidirectional_dynamic_rnn,
    stack_bidirectional_rnn,
)
from .contrib_rnn_cells import (
    IndRNNCell,
    IndyGRUCell,
    IndyLSTMCell,
    IntersectionRNNCell,
    NASCell,
    SRUCell,
    UGRNNCell,
)
from .contrib_rnn_convolution import Conv1DLSTMCell, Conv2DLSTMCell, Conv3DLSTMCell, ConvLSTMCell
from .contrib_rnn_fused import (
    FusedRNNCell,
    FusedRNNCellAdaptor,
    LSTMBlockFusedCell,
    LSTMBlockWrapper,
    TimeReversedFusedRNN,
)
from .contrib_rnn_grids import BidirectionalGridLSTMCell, GridLSTMCell, TimeFreqLSTMCell
from .contrib_rnn_lstms import CoupledInputForgetGateLSTMCell, GLSTMCell, PhasedLSTMCell
from .contrib_rnn_wrappers import AttentionCellWrapper, CompiledWrapper, HighwayWrapper

_nn, _cells = tf.compat.v1.nn, tf.compat.v1.nn.rnn_cell
BasicLSTMCell, BasicRNNCell = _cells.BasicLSTMCell, _cells.BasicRNNCell
GRUCell, LSTMCell, MultiRNNCell = _cells.GRUCell, _cells.LSTMCell, _cells.MultiRNNCell
DeviceWrapper, DropoutWrapper = _cells.DeviceWrapper, _cells.DropoutWrapper
ResidualWrapper = _cells.ResidualWrapper
static_rnn, static_bidirectional_rnn = _nn.static_rnn, _nn.static_bidirectional_rnn
static_state_saving_rnn = _nn.static_state_saving_rnn
best_effort_input_batch_size = _rnn._best_effort_input_batch_size
transpose_batch_time = _rnn._transpose_batch_time
