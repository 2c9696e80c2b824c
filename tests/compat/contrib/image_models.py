"""Warps, resampling, matching, colours and sound."""

import numpy as np
import tensorflow as tf
from samples import data, error_of, numbers, with_gradients
from tensorflow.contrib import ffmpeg
from tensorflow.contrib.framework.python.ops import audio_ops
from tensorflow.contrib.image.python.ops import distort_image_ops


def resampled_inside_and_beyond_the_edges():
    images = data(2, 3, 4, 2)
    whole = np.float32([[[-1, 0], [0, 0], [3, 2], [4, 1], [np.nan, 1]]] * 2)[:, None]
    points = tf.concat([data(2, 1, 5, 2) * 3 + 1.5, whole], 1)
    return with_gradients(tf.contrib.resampler.resampler(images, points), images, points)


def dense_warp():
    images = tf.placeholder_with_default(data(2, 3, 3, 1), [None, None, None, 1])
    flow = data(2, 3, 3, 2) * [[[[2]]], [[[0]]]]
    return with_gradients(tf.contrib.image.dense_image_warp(images, flow), images, flow)


def splines():
    points, values, queries = (tf.cast(data(1, 5, 2, seed=n), tf.float64) for n in range(3))
    curves = [
        tf.contrib.image.interpolate_spline(points, values, queries, order, 0.01 * (order % 2))
        for order in range(1, 7)
    ]
    return curves, with_gradients(curves[1], points)


def sparse_warp():
    source = np.float32([[[1, 1], [2, 3]]])
    return tf.contrib.image.sparse_image_warp(data(1, 4, 5, 1), source, source + 0.4, 2, 0.0, 2)


def greedy_matches():
    distances = data(4, 6)
    settings = [(-1, -1), (3, -1), (4, 2), (0, -1)]
    matches = [tuple(tf.contrib.image.bipartite_match(distances, *pair)) for pair in settings]
    return matches, error_of(lambda: tf.contrib.image.bipartite_match(distances, 5))


def components():
    shades = tf.round(data(2, 7, 7) + 0.4)
    words = tf.constant([["a", "a", ""], ["b", "a", "b"]])
    return [tf.contrib.image.connected_components(x) for x in (shades, shades[0] > 0, words)]


def colours_turned_in_yiq():
    image = tf.abs(data(2, 2, 3))
    drawn = distort_image_ops.random_hsv_in_yiq(image, 0.5, 0.5, 1.5, seed=3)
    return distort_image_ops.adjust_hsv_in_yiq(image, 0.7, 1.2, 0.9), drawn


def speech_features():
    sound = audio_ops.decode_wav(audio_ops.encode_wav(data(200, 1), 4000), desired_samples=160)
    power = audio_ops.audio_spectrogram(sound.audio, 64, 48, True)
    return audio_ops.mfcc(power, sound.sample_rate, 1900, 20, 8, 3)


def sound_as_wav():
    return ffmpeg.encode_audio(numbers(5, 2), "wav", 8000)
