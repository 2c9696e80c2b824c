from pkgutil import resolve_name

import numpy as np
import tensorflow as tf

from tfmigrate.codemods.rules.libraries import numpy_names, scipy_names
from tfmigrate.compat import numpy1, python2


def test_arrays_of_integers_floor():
    assert python2.div(np.array([7, -7]), 2).tolist() == [3, -4]
    assert python2.div([7], np.uint8(2)).tolist() == [3]
    assert python2.div(np.float32([7]), 2).tolist() == [3.5]
    assert python2.divide([7], [2]).tolist() == [3]


def test_division_in_place_changes_the_array():
    for start, end in (([7], [3]), ([7.0], [3.5])):
        array = np.array(start)
        python2.idiv(array, 2)
        assert array.tolist() == end


def test_tensors_of_integers_floor():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        halves = [python2.div(tf.constant(value), 2) for value in (7, -7, 7.0)]
        assert session.run(halves) == [3, -4, 3.5]
    assert python2.div(tf.compat.v1.Dimension(7), 2) == 3


def test_the_numpy_1_names():
    assert numpy1.in1d([[1, 2]], [2]).tolist() == [False, True]
    assert numpy1.asfarray([1], int).dtype == np.float64
    assert (numpy1.trapz([1, 3]), numpy1.cast["int32"](2.5)) == (2, 2)


def test_every_new_numpy_and_scipy_name_exists():
    places = [*numpy_names.MOVES.values(), *scipy_names.MOVES.values()]
    found = {place: resolve_name(place.replace("tfmigrate_compat", "compat")) for place in places}
    assert found["scipy.special:comb"](4, 2) == 6
