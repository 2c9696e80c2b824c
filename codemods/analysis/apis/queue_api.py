"""The TF1 queue API: which calls there are, and their parameters."""

PROVIDER = "slim.dataset_data_provider.DatasetDataProvider"
PARALLEL_READ = "slim.parallel_reader.parallel_read"
SINGLE_PASS_READ = "slim.parallel_reader.single_pass_read"
PREFETCH_QUEUE = "slim.prefetch_queue.prefetch_queue"
SLICE_PRODUCER = "tf.train.slice_input_producer"
RANGE_PRODUCER = "tf.train.range_input_producer"
BUCKET = "tf.contrib.training.bucket"
BUCKET_BY_LENGTH = "tf.contrib.training.bucket_by_sequence_length"

_EPOCHS = "num_epochs shuffle seed capacity shared_name"
QUEUE_PRODUCERS = {
    "tf.train.string_input_producer": f"string_tensor {_EPOCHS} name cancel_op",
    RANGE_PRODUCER: f"limit {_EPOCHS} name",
    "tf.train.input_producer": f"input_tensor element_shape {_EPOCHS} summary_name name cancel_op",
}
PRODUCERS = {**QUEUE_PRODUCERS, SLICE_PRODUCER: f"tensor_list {_EPOCHS} name"}
SLIM_SOURCES = {
    PROVIDER: "dataset num_readers reader_kwargs shuffle num_epochs common_queue_capacity"
    " common_queue_min record_key seed scope",
    PARALLEL_READ: "data_sources reader_class num_epochs num_readers reader_kwargs shuffle dtypes"
    " capacity min_after_dequeue seed scope",
    SINGLE_PASS_READ: "data_sources reader_class reader_kwargs scope",
}
READERS = {
    "tf.TFRecordReader": "name options",
    "tf.TextLineReader": "skip_header_lines name",
    "tf.WholeFileReader": "name",
    "tf.FixedLengthRecordReader": "record_bytes header_bytes footer_bytes hop_bytes name encoding",
}

_FIFO = "capacity enqueue_many shapes dynamic_pad allow_smaller_final_batch shared_name name"
_SHUFFLED = "seed enqueue_many shapes allow_smaller_final_batch shared_name name"
_BUFFER = "batch_size capacity min_after_dequeue"
BATCHES = {
    "tf.train.batch": f"tensors batch_size num_threads {_FIFO}",
    "tf.train.maybe_batch": f"tensors keep_input batch_size num_threads {_FIFO}",
    "tf.train.batch_join": f"tensors_list batch_size {_FIFO}",
    "tf.train.maybe_batch_join": f"tensors_list keep_input batch_size {_FIFO}",
    "tf.train.shuffle_batch": f"tensors {_BUFFER} num_threads {_SHUFFLED}",
    "tf.train.maybe_shuffle_batch": f"tensors {_BUFFER} keep_input num_threads {_SHUFFLED}",
    "tf.train.shuffle_batch_join": f"tensors_list {_BUFFER} {_SHUFFLED}",
    "tf.train.maybe_shuffle_batch_join": f"tensors_list {_BUFFER} keep_input {_SHUFFLED}",
    BUCKET_BY_LENGTH: "input_length tensors batch_size bucket_boundaries num_threads capacity"
    " bucket_capacities shapes dynamic_pad allow_smaller_final_batch keep_input shared_name name",
    BUCKET: "tensors which_bucket batch_size num_buckets num_threads capacity"
    " bucket_capacities shapes dynamic_pad allow_smaller_final_batch keep_input shared_name name",
    PREFETCH_QUEUE: "tensors capacity num_threads dynamic_pad shared_name name",
}
MATCH_ONCE = ("tf.train.match_filenames_once", "tf.io.match_filenames_once")
SOURCES = {**PRODUCERS, **SLIM_SOURCES}
SIGNATURES = {**SOURCES, **READERS, **BATCHES}

LINK_PREFIX = (
    "_tfmigrate_link_"  # Of the calls that stand for tf.data in a half-converted pipeline.
)

READS = {"read": "queue name", "read_up_to": "queue num_records name"}
DEQUEUES = {"dequeue": "name", "dequeue_many": "n name", "dequeue_up_to": "n name"}
ENQUEUES = {"enqueue", "enqueue_many", "put"}
HAND_QUEUES = {
    f"{package}.{name}"
    for package in ("tf", "tf.queue", "tf.io")
    for name in ("FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue", "PriorityQueue")
}
