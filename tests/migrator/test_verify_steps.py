"""The comparison of steps, with both sides in this process."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from tfmigrate.verify.model import judge, read_step

tf = pytest.importorskip("tensorflow")
np = pytest.importorskip("numpy")
v1 = tf.compat.v1

from tensorflow.python.ops import control_flow_util  # noqa: E402

from tfmigrate.verify.probe.model import closeness, recording, sessions, steps  # noqa: E402


class Finished(BaseException):
    pass


class Channel:
    def __init__(self):
        self.steps, self.notes = [], []
        self.note = self.notes.append

    def send(self, event, **fields):
        self.steps.append(read_step(fields))

    def finish(self):
        raise Finished


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.setattr(tf.Graph, "is_feedable", lambda *_: True)

    def side(program, wanted, changes):
        channel = Channel()
        job = {"steps": 3, "timeout": 600, "wanted": wanted, "recording": str(tmp_path)}
        adapter = sessions.Sessions(steps.Steps(job, channel), lambda tap: changes.get("steady"))
        with tf.Graph().as_default(), v1.Session() as session, pytest.raises(Finished):
            program(
                lambda fetches, feeds=None: adapter.run(session.run, session, fetches, feeds),
                SimpleNamespace(**SETTINGS | changes),
            )
            channel.finish()
        return channel

    def both(program, shared=None, **changes):
        old, new = side(program, None, shared or {}), side(program, [], (shared or {}) | changes)
        both.notes = new.notes
        return judge(old.steps, new.steps, has_failed=False)

    return both


SETTINGS = {
    "activation": tf.nn.relu,
    "initial": tf.random.truncated_normal,
    "deviation": 0.1,
    "name": "weights",
    "width": 4,
    "dropout": 0.25,
    "loop_dropout": 0.5,
    "seed": None,
    "rate": 1e-3,
    "decay": 0.9,
    "has_average": True,
    "scale": 1.0,
    "nudge": 1.0,
    "steps": 10,
    "start": 0,
}


def variable(value, name):
    return v1.Variable(value, name=name, use_resource=False)


def training(run, s):
    """Unseeded, with a draw in a loop, two races, and a bias whose gradient is only noise."""
    x = v1.placeholder(tf.float32, [None, 6], name="x")
    weights = variable(s.initial([6, s.width], stddev=s.deviation), s.name)
    bias = variable(tf.zeros([s.width]), "bias")
    hidden = (tf.matmul(x, weights) + bias) * s.nudge
    hidden = s.activation(hidden - tf.reduce_mean(hidden, 0))
    hidden = tf.nn.dropout(hidden, s.dropout, seed=s.seed)
    loop = lambda i, h: (i + 1, h + tf.nn.dropout(hidden, s.loop_dropout))  # noqa: E731
    _, total = v1.while_loop(lambda i, _: i < 8, loop, (0, hidden))
    loss = tf.reduce_mean(tf.square(total - 1)) + tf.nn.l2_loss(weights)
    updates = [v1.train.AdamOptimizer(s.rate).minimize(loss)]
    average = v1.train.ExponentialMovingAverage(s.decay).apply([weights])
    run(v1.global_variables_initializer())
    data = np.random.RandomState(0)
    for _ in range(s.steps):
        run([updates, [average] * s.has_average], {x: data.randn(16, 6) * s.scale})


@pytest.fixture(autouse=True)
def old_control_flow():
    was_new = v1.control_flow_v2_enabled()
    v1.disable_control_flow_v2()
    yield
    if was_new:
        v1.enable_control_flow_v2()


def test_an_unseeded_program_agrees_with_itself_to_the_last_bit(compare):
    model = compare(training)
    assert (model.difference, model.largest) == (None, [])
    assert (model.training_steps, model.variables) == (3, 9)
    old, new = model.losses
    assert old == new and len(set(old)) == 3


def test_rounding_is_no_difference_although_adam_makes_steps_of_it(compare):
    model = compare(training, nudge=1 + 3e-7)
    assert model.difference is None
    assert 0 <= max(gap.share for gap in model.largest) < 1


@pytest.mark.parametrize(
    ("change", "role", "name", "aspect"),
    [
        ({"activation": tf.nn.elu}, "tensor", "Elu:0", "mean"),
        ({"deviation": 0.101}, "starting value", "weights", "value"),
        ({"initial": tf.random.normal}, "starting value", "weights", "value"),
        ({"name": "kernel"}, "variable", "kernel", "name"),
        ({"width": 5}, "variable", "weights", "shape"),
        ({"dropout": 0.3}, "tensor", "dropout/", "mean"),
        ({"loop_dropout": 0.4}, "tensor", "", ""),
        ({"rate": 1.001e-3}, "optimizer setting", "lr of ", "value"),
        ({"scale": 1.001}, "feed", "x:0", "value"),
        ({"steps": 2}, "step", "", "outcome"),
    ],
)
def test_a_change_is_named_with_its_line(compare, change, role, name, aspect):
    gap = compare(training, **change).difference
    assert (gap.role, gap.name[: len(name)]) == (role, name)
    assert gap.aspect == aspect or role == "tensor"
    assert gap.step == ("step 3" if role == "step" else "step 1")
    assert role == "step" or "test_verify_steps.py:" in gap.place


def test_a_moving_average_is_compared(compare):
    changed, dropped = compare(training, decay=0.8), compare(training, has_average=False)
    assert changed.difference.name == dropped.difference.name == "weights/ExponentialMovingAverage"
    assert (changed.difference.step, dropped.difference.aspect) == ("step 2", "update")


def two_optimizers(run, s):
    shared, own = variable([1.0, 2.0], "shared"), variable([3.0], "own")
    first = v1.train.AdamOptimizer(s.rate).minimize(tf.reduce_sum(shared**2))
    second = v1.train.AdagradOptimizer(0.1).minimize(tf.reduce_sum(shared * own) * s.scale)
    run(v1.global_variables_initializer())
    run([first, second])


def test_a_variable_that_two_optimizers_race_for_is_named_and_the_rest_compared(compare):
    assert compare(two_optimizers).difference is None
    assert "updates twice" in compare.notes[0] and compare.notes[0].endswith("shared")
    assert compare(two_optimizers, scale=2.0).difference is not None


def by_hand(run, s):
    """With the start just beside zero, `nudge` decides which side of the ReLU one unit is on."""
    weights = variable([0.0] + [1.0] * 99, "weights")
    loss = tf.reduce_sum(tf.nn.relu(weights + (s.nudge - 1)))
    update = weights.assign_sub(s.rate * tf.gradients(loss, weights)[0])
    run(weights.initializer)
    run(update.op)


def test_a_rate_that_no_optimizer_holds_shows_in_the_update(compare):
    gap = compare(by_hand, rate=1.02e-3).difference
    assert (gap.role, gap.name) == ("variable", "weights")
    assert "test_verify_steps.py:" in gap.updated_at


def test_a_relu_that_rounding_tips_over_is_no_difference(compare):
    model = compare(by_hand, nudge=1 + 1e-9)
    assert model.difference is None
    assert (model.largest[0].name, model.largest[0].index) == ("weights", [0])


def test_the_steps_are_compared_after_other_starting_values(compare):
    assert compare(training, deviation=0.2).after_the_start is None
    assert compare(training, deviation=0.2, scale=2).after_the_start.role == "feed"


def test_a_seeded_draw_is_not_replayed(compare):
    assert compare(training, {"seed": 1}).difference is None
    assert compare(training, {"seed": 1}, seed=2).difference.role == "random draw"


def test_after_a_difference_the_losses_go_their_own_ways(compare):
    old, new = compare(training, rate=0.1).losses
    assert old[0] == new[0] and old[2] != pytest.approx(new[2], rel=1e-3)


def reading(run, s):
    data = tf.data.Dataset.range(s.start, 1000)
    data = data if getattr(s, "steady", False) else data.shuffle(1000)
    iterator = v1.data.make_initializable_iterator(data.batch(4))
    batch = tf.cast(iterator.get_next(), tf.float32)
    x = v1.placeholder(tf.float32)
    total = variable(0.0, "total")
    add = total.assign_add(tf.reduce_sum(batch * x))
    run([iterator.initializer, total.initializer])
    for _ in count():
        run(add, {x: run(batch)})


def test_shuffled_batches_are_replayed_and_ordered_ones_compared(compare):
    model = compare(reading)
    assert (model.difference, model.training_steps) == (None, 3)
    assert compare(reading, {"steady": True}, start=1).difference.role == "batch"


@pytest.mark.parametrize("is_fed", [True, False])
def test_data_without_a_batch_is_replayed_into_a_loop(compare, is_fed, monkeypatch):
    monkeypatch.setattr(control_flow_util, "ENABLE_CONTROL_FLOW_V2", False)

    def program(run, s):
        queue = v1.FIFOQueue(8, [tf.float32])
        row = np.arange(3.0 + s.start * is_fed, dtype="float32") + s.start
        given = v1.placeholder(tf.float32) if is_fed else tf.constant(row)
        enqueue, taken = queue.enqueue([given]), queue.dequeue()
        total = variable(0.0, "total")
        _, summed = v1.while_loop(
            lambda i, _: i < tf.size(taken),
            lambda i, last: (i + 1, tf.reshape(last + taken[i] * (total + 1), [])),
            [0, 0.0],
        )
        run(total.initializer)
        for _ in count():
            with ThreadPoolExecutor() as feeder:
                feeder.submit(run, enqueue, {given: row} if is_fed else None).result()
            run(total.assign_add(summed))

    model = compare(program, start=1)
    assert (model.difference, model.training_steps) == (None, 3)


def test_a_draw_that_cannot_be_fixed_is_said_and_is_no_difference(compare):
    def program(run, _):
        total = variable(0.0, "total")
        run(total.initializer)
        run(total.assign_add(tf.function(lambda: tf.random.normal([]), autograph=False)()))

    model = compare(program)
    assert (model.difference, model.compared) == (None, [])
    assert "inside a function" in compare.notes[0]


def test_the_recording_has_a_limit(compare, monkeypatch):
    monkeypatch.setattr(steps, "_MOST_BYTES", 1)
    model = compare(training)
    assert (model.difference, model.training_steps) == (None, 1)


def test_the_recording_gives_back_each_kind_of_array_and_holds_each_content_once(tmp_path):
    values = [b"a\0", ["é", ""], np.zeros((0, 2)), np.ones((500, 500)), np.eye(3).T, True, 1j]
    arrays = [recording.storable(value) for value in values]
    writer = recording.RecordingWriter(str(tmp_path))
    writer.add([writer.store(array) for array in arrays * 2])
    reader = recording.RecordingReader(str(tmp_path))
    for array, stored in zip(arrays * 2, reader.entries[0], strict=True):
        assert closeness.of_values(array, reader.load(stored), closeness.GIVEN) is None
    assert writer.size < 120


@pytest.mark.parametrize(
    ("expected", "actual", "dtype", "differs"),
    [
        ([1, 2], [1, 2.00001], "float32", False),
        ([1, 2], [1, 2.00001], "float64", True),
        ([1, 2], [1, 2.01], "float16", False),
        ([1, 2], [1, 2.01], "float32", True),
        ([np.nan, np.inf, 1], [np.nan, np.inf, 1], "float32", False),
        ([1, 2], [1, np.nan], "float32", True),
        ([np.inf, 2], [1e30, 2], "float32", True),
        ([10**9], [10**9 + 1], "int64", True),
    ],
)
def test_the_tolerance_follows_the_dtype(expected, actual, dtype, differs):
    pair = np.array(expected, dtype), np.array(actual, dtype)
    gap = closeness.of_values(*pair, closeness.COMPUTED)
    assert bool(gap and gap.share > 1) == differs
