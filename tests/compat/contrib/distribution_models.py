"""Densities, statistics, seeded samples and gradients of `contrib.distributions`."""

import numpy as np
import tensorflow as tf
from samples import data, error_of, with_gradients

tfd = tf.contrib.distributions
tfb = tfd.bijectors
SCALE = np.float32([0.5, 2.5])
TRIL = np.float32([[1.5, 9], [-0.4, 0.7]])


def _described(distribution, point, statistics, seed=3):
    shapes = str(distribution.batch_shape.as_list()), str(distribution.event_shape.as_list())
    at_point = [
        getattr(distribution, name[1:])(point) for name in statistics.split() if "@" in name
    ]
    own = [getattr(distribution, name)() for name in statistics.split() if "@" not in name]
    drawn = [] if seed is None else distribution.sample(2, seed=seed)
    return shapes, distribution.log_prob(point), at_point, own, drawn


def location_and_scale():
    every = "@cdf @log_cdf @survival_function entropy mean stddev mode"
    kinds = tfd.Logistic, tfd.Cauchy
    return [_described(kind(0.3, SCALE), 1.2, every) for kind in kinds]


def positive_numbers():
    every = "@cdf entropy mean variance mode"
    made = (
        tfd.HalfNormal(SCALE),
        tfd.InverseGamma(SCALE, 2.0),
        tfd.Chi2(SCALE),
        tfd.Kumaraswamy(SCALE, 2.0),
    )
    return [_described(one, 0.4, every) for one in made]


def counts():
    every, point = "@cdf mean variance mode", np.float32([2, 3])
    return (
        _described(tfd.Poisson(log_rate=SCALE), point, every),
        _described(tfd.Geometric(probs=SCALE / 4), point, every + " entropy"),
        _described(tfd.NegativeBinomial(SCALE, logits=[0.3, -1.0]), point, every),
        _described(tfd.Binomial(3.0, probs=SCALE / 4), point, every, None),
        _described(tfd.VectorDeterministic(point, 0.1), point, "mean"),
        error_of(lambda: tfd.Poisson(1.0, validate_args=True).log_prob(0.5)),
    )


def multivariate_normals():
    centres, every = data(3, 2), "entropy mean covariance stddev"
    made = [
        tfd.MultivariateNormalDiag(centres, scale_identity_multiplier=0.5),
        tfd.MultivariateNormalDiag(scale_diag=-SCALE),
        tfd.MultivariateNormalTriL(centres, TRIL),
        tfd.MultivariateNormalFullCovariance([0.0, 1.0], [[2.0, 0.5], [0.5, 1.0]]),
        tfd.MultivariateNormalDiagPlusLowRank(centres, SCALE, None, [[1.0], [0.5]]),
    ]
    divergences = list(map(tfd.kl_divergence, made, made[1:]))
    return [_described(one, [0.2, -1.0], every) for one in made], divergences


def categories():
    logits, point = data(2, 3), np.float32([0.2, 0.3, 0.5])
    hard, soft = tfd.OneHotCategorical(logits), tfd.RelaxedOneHotCategorical(0.5, logits)
    return (
        _described(hard, [0, 1, 0], "entropy mode covariance"),
        tfd.kl_divergence(hard, tfd.OneHotCategorical(probs=point)),
        _described(soft, point, ""),
        with_gradients(soft.log_prob(soft.sample(seed=1)), logits),
        _described(tfd.RelaxedBernoulli(0.7, logits), point, "@cdf"),
    )


def mixtures():
    logits, centres = data(3, 2), data(3, 2, 2)
    choice = tfd.Categorical(logits)
    parts = [tfd.Normal(centres[:, 0, 0], 1.0), tfd.Logistic(centres[:, 1, 0], 0.5)]
    family = tfd.MixtureSameFamily(choice, tfd.MultivariateNormalDiag(centres, tf.exp(centres)))
    return (
        _described(tfd.Mixture(choice, parts), 0.3, "@log_cdf mean stddev entropy_lower_bound"),
        tfd.Mixture(choice, parts, use_static_graph=True).sample(2, seed=5),
        _described(family, [0.1, 0.4], "mean variance covariance", None),
        with_gradients(family.log_prob(data(3, 2, seed=1)), logits, centres),
        tf.shape(family.sample(4)),
    )


def regrouped_and_rounded():
    pixels = tf.placeholder_with_default(data(2, 2, 3), [None, 2, 3])
    image, other = (tfd.Independent(tfd.Normal(pixels, scale)) for scale in (1.0, 2.0))
    rounded = tfd.QuantizedDistribution(tfd.Logistic(0.2, 1.5), -2.0, 3.0)
    return (
        _described(image, 0.1 * pixels, "entropy"),
        tfd.kl_divergence(image, other),
        _described(rounded, np.float32([-2, 0, 2, 3]), "@prob @cdf"),
    )


def bijectors_both_ways():
    x, outputs = data(2, 2) * 0.4 + 0.5, []
    for bijector in (
        *(tfb.PowerTransform(0.5), tfb.Softplus(2.0), tfb.Softsign(), tfb.Square()),
        *(tfb.SinhArcsinh(0.3, 1.5), tfb.SoftmaxCentered(), tfb.Permute([1, 0])),
        *(tfb.Affine([1.0, 2.0], 3.0), tfb.Affine(None, 1.0, SCALE, TRIL)),
        tfb.Chain(
            [tfb.Invert(tfb.Exp()), tfb.Affine(scale_diag=SCALE), tfb.AffineScalar(1.0, 2.0)]
        ),
        tfb.Inline(tf.exp, tf.log, lambda y: -tf.log(y), forward_min_event_ndims=0),
    ):
        y = tf.identity(bijector.forward(x))
        volumes = bijector.forward_log_det_jacobian(x, 1), bijector.inverse_log_det_jacobian(y, 1)
        outputs += [y, bijector.inverse(y), volumes]
    return outputs


def transformed_with_new_shapes():
    stretch = tfb.Affine(scale_tril=TRIL)
    return (
        _described(
            tfd.TransformedDistribution(tfd.Normal(0.0, 1.0), stretch, [3], [2]),
            data(3, 2),
            "entropy",
        ),
        _described(
            tfd.TransformedDistribution(tfd.Normal(SCALE, 1.0), tfb.Exp(), None, [3]),
            data(2, 3) + 2,
            "",
        ),
        tfd.TransformedDistribution(tfd.Normal(0.5, 1.0), tfb.AbsoluteValue()).log_prob(SCALE),
    )


def flows_train():
    start = {"kernel_initializer": lambda shape, *_, **__: data(*map(int, shape))}
    flow = tfb.Chain(
        [
            tfb.MaskedAutoregressiveFlow(tfb.masked_autoregressive_default_template([6], **start)),
            tfb.BatchNormalization(),
            tfb.RealNVP(1, tfb.real_nvp_default_template([2], activation=tf.tanh, **start)),
        ]
    )
    model = tfd.TransformedDistribution(tfd.MultivariateNormalDiag(tf.zeros(3)), flow)
    loss = -tf.reduce_mean(model.log_prob(data(4, 3)))
    return (
        loss,
        tf.train.GradientDescentOptimizer(0.01).minimize(loss),
        loss,
        model.sample(2, seed=1),
    )


def statistics():
    values, prior = data(4, 5), tfd.Normal(1.0, 2.0)
    known = tfd.normal_conjugates_known_scale_predictive(prior, 0.5, tf.constant(3.0), 4)
    return (
        [tfd.percentile(values, 40, 0, kind) for kind in ("lower", "higher", "nearest")],
        tfd.percentile(values, 50.0),
        tfd.auto_correlation(values, 0, 2),
        (known.loc, known.scale),
        tfd.SeedStream(7, "salt")() % 1000,
    )


def picked_by_name():
    return [getattr(tfd, name)(0.0, 1.0).log_prob(1.0) for name in ("Normal", "Logistic")]
