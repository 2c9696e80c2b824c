"""`contrib.opt` and loss scaling, on dense and sparse gradients of both kinds of variable."""

import os
import tempfile

import numpy as np
import tensorflow as tf
from samples import data, error_of, numbers
from tensorflow.contrib import opt
from tensorflow.contrib.opt.python.training import sign_decay

scaling = tf.contrib.mixed_precision


def _problem(kinds=(False, True)):
    loss, variables = 0, []
    for is_resource in kinds:
        table, kernel = (
            tf.get_variable(f"{name}{is_resource}", initializer=start, use_resource=is_resource)
            for name, start in (("table", numbers(4, 2)), ("kernel", numbers(2, 2)))
        )
        first = tf.cast(tf.train.get_or_create_global_step() % 3, tf.int32)
        rows = tf.nn.embedding_lookup(table, [first, 3, first])
        loss += tf.reduce_sum(tf.square(tf.matmul(rows, kernel) - 0.5))
        variables += [table, kernel]
    return loss, variables


def _steps(optimizer, kinds=(False, True), chosen=None):
    loss, variables = _problem(kinds)
    pairs = optimizer.compute_gradients(loss, gate_gradients=tf.train.Optimizer.GATE_GRAPH)
    extra = {"decay_var_list": variables[chosen]} if chosen else {}
    with tf.control_dependencies([grad for grad, _ in pairs]):  # Else TF 1.15's decay races.
        step = tf.group(optimizer.apply_gradients(pairs, tf.train.get_global_step(), **extra))
    return step, step, step, variables


def lazy_adam():
    return _steps(opt.LazyAdamOptimizer(0.1, beta1=0.8))


def nadam():
    return _steps(opt.NadamOptimizer(0.1, epsilon=0.01))


def adamax():
    return _steps(opt.AdaMaxOptimizer(0.1))


def adam_on_the_global_step():
    return _steps(opt.AdamGSOptimizer(tf.train.get_or_create_global_step(), 0.1))


def lazy_adam_on_the_global_step():
    return _steps(opt.LazyAdamGSOptimizer(tf.train.get_or_create_global_step(), 0.1))


def adamw():
    return _steps(opt.AdamWOptimizer(0.1, 0.05))


def momentumw_on_some_variables():
    return _steps(opt.MomentumWOptimizer(0.1, 0.05, 0.9, use_nesterov=True), chosen=slice(1, 3))


def minimize_decays_every_variable():
    start = [tf.Variable([1.0, 2.0]), tf.Variable([3.0])]
    loss = tf.reduce_sum(start[0]) + tf.reduce_sum(start[1])
    return opt.AdamWOptimizer(0.5).minimize(loss, decay_var_list=start[:1]), start


def the_gradient_is_taken_before_the_decay():
    weights = tf.Variable([1.0, 2.0], use_resource=True)
    return opt.MomentumWOptimizer(0.25, 0.1, 0.0).minimize(tf.nn.l2_loss(weights - 3)), weights


def weight_decay_added_to_lazy_adam():
    extended = opt.extend_with_decoupled_weight_decay(opt.LazyAdamOptimizer)
    return _steps(extended(tf.constant(0.1), learning_rate=0.05))


def lars():
    return _steps(opt.LARSOptimizer(0.05, weight_decay=0.1, eeta=0.5, skip_list=["kernelTrue"]))


def add_sign():
    schedule = sign_decay.get_cosine_decay_fn(5, zero_after=0.4)
    return _steps(opt.AddSignOptimizer(0.02, sign_decay_fn=schedule), [False])


def power_sign():
    schedule = sign_decay.get_restart_decay_fn(5, 2)
    return _steps(opt.PowerSignOptimizer(0.02, 2.0, sign_decay_fn=schedule), [False])


def regularizing_adagrad():
    optimizer = opt.RegAdagradOptimizer(0.1)
    outputs = _steps(optimizer)
    with optimizer.avoid_updating_slots():
        shrink = optimizer.minimize(tf.nn.l2_loss(outputs[-1][1]))
    return shrink, outputs


def shampoo():
    step = tf.train.get_or_create_global_step()
    return _steps(opt.ShampooOptimizer(step, 3, learning_rate=0.1, epsilon=0.1), [False])


def later_draws_follow_the_graph_seed():
    tf.set_random_seed(4)
    loss, draws = _problem()[0], []
    for optimizer in (
        *(opt.LazyAdamOptimizer(), opt.NadamOptimizer(), opt.AdaMaxOptimizer()),
        *(opt.AdamWOptimizer(0.1), opt.MomentumWOptimizer(tf.constant(0.1), 0.1, 0.5)),
    ):
        optimizer.minimize(loss)
        draws.append(tf.random_uniform([]))
    opt.ScipyOptimizerInterface(loss)
    return draws, tf.random_uniform([])


def picked_by_name():
    return _steps(getattr(tf.contrib.opt, "Nadam" + "Optimizer")(0.1))


def clipped_variables():
    loss, variables = _problem()
    axes = dict.fromkeys(variables, [1])
    optimizer = opt.VariableClippingOptimizer(tf.train.GradientDescentOptimizer(0.1), axes, 0.5)
    return optimizer.minimize(loss), variables


def fresh_gradients_are_kept():
    loss, variables = _problem([False])
    optimizer = opt.DropStaleGradientOptimizer(tf.train.GradientDescentOptimizer(0.1), 0)
    return optimizer.minimize(loss, tf.train.get_global_step()), variables


def idle_tasks_keep_their_momentum():
    weights, share = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [])
    optimizer = opt.MultitaskOptimizerWrapper(tf.train.MomentumOptimizer(0.1, 0.9))
    pairs = optimizer.compute_gradients(share * tf.reduce_sum(weights * [3, 4]))
    step = optimizer.apply_gradients(opt.clip_gradients_by_global_norm(pairs, 2.0)[0])
    return lambda session: [session.run(step, {share: value}) for value in (1, 0)], weights


def swapped_averages():
    optimizer = opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.1), 0.5)
    outputs = _steps(optimizer)
    saver = optimizer.swapping_saver()

    def saved(session):
        with tempfile.TemporaryDirectory() as folder:
            path = saver.save(session, os.path.join(folder, "swapped"), write_meta_graph=False)
            return [tf.train.load_variable(path, name) for name in ("kernelTrue", "tableFalse")]

    return outputs, saved


def loss_scale_follows_overflows():
    weights, factor = tf.Variable([1.0, 2.0]), tf.placeholder(tf.float32, [])
    manager = scaling.ExponentialUpdateLossScaleManager(8, 2)
    optimizer = scaling.LossScaleOptimizer(tf.train.MomentumOptimizer(0.1, 0.5), manager)
    step = optimizer.minimize(factor * tf.nn.l2_loss(weights))

    def scales(session):
        for value in (1, 1, np.inf, 1, np.inf, 1):
            session.run(step, {factor: value})
            yield session.run(manager.get_loss_scale())

    return lambda session: list(scales(session)), weights


def _valley(dtype=tf.float64):
    x, y = tf.Variable([-1.2, 0.5], dtype=dtype), tf.Variable(1.0, dtype=dtype)
    tf.Variable([[7.0]], dtype=dtype, name="unused")
    return tf.reduce_sum((1 - x) ** 2 + 5 * (y - x**2) ** 2), x, y


def _iterates(solver, loss):
    def minimize(session):
        seen = []
        session.run(tf.global_variables_initializer())
        solver.minimize(session, {}, [loss], lambda x: seen.append(x.copy()), seen.append)
        return seen

    return minimize


def lbfgs_takes_the_same_steps():
    loss, x, y = _valley(tf.float32)
    settings = {"maxiter": 8, "maxcor": 5, "maxls": 50, "ftol": np.finfo(float).eps}
    return _iterates(opt.ScipyOptimizerInterface(loss, options=settings), loss), x, y


def lbfgs_within_bounds():
    loss, x, y = _valley()
    bounds = {x: ([-2, 0], 0.6), y: (0.5, np.inf)}
    return _iterates(opt.ScipyOptimizerInterface(loss, var_to_bounds=bounds), loss), x, y


def constrained_by_slsqp():
    loss, x, y = _valley(tf.float32)
    limits = {"equalities": [x[0] - 2 * x[1]], "inequalities": [0.3 - y]}
    solver = opt.ScipyOptimizerInterface(loss, [x, y], **limits, method="SLSQP")
    return solver.minimize, tf.round(x * 100), tf.round(y * 100)


def other_scipy_methods():
    x = tf.Variable(numbers(3))
    loss = tf.reduce_sum(tf.square(x - data(3, seed=1)) * [1, 2, 3])
    outputs = []
    for method in ("BFGS", "CG", "TNC", "Newton-CG", "Powell"):
        solver = opt.ScipyOptimizerInterface(loss, method=method, options={"maxiter": 50})
        outputs += [x.initializer, solver.minimize, tf.round(x * 100)]
    return outputs, error_of(opt.ScipyOptimizerInterface(loss, bounds=[]).minimize)
