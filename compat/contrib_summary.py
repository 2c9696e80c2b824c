"""`tf.contrib.summary`, whose functions TensorFlow keeps in private, some under other names."""

from tensorflow.python.ops import summary_ops_v2 as _kept

SummaryWriter = _kept.SummaryWriter
all_summary_ops = _kept.all_v2_summary_ops
always_record_summaries = _kept.always_record_summaries
audio = _kept.audio
create_file_writer = _kept.create_file_writer
create_summary_file_writer = _kept.create_summary_file_writer
eval_dir = _kept.eval_dir
flush = _kept.legacy_raw_flush
generic = _kept.generic
graph = _kept.graph_v1
histogram = _kept.histogram
image = _kept.image
import_event = _kept.import_event
initialize = _kept.initialize
never_record_summaries = _kept.never_record_summaries
record_summaries_every_n_global_steps = _kept.record_summaries_every_n_global_steps
scalar = _kept.scalar
should_record_summaries = _kept._legacy_contrib_should_record_summaries
summary_writer_initializer_op = _kept.summary_writer_initializer_op
