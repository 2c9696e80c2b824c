"""The stratified folds of scikit-learn 0.21, and the splitters of its former `cross_validation`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.utils import check_random_state


class StratifiedKFold(model_selection.StratifiedKFold):  # type: ignore[misc]
    """Each class is cut into folds by itself. Since 0.22 the classes are dealt out together."""

    def __init__(self, n_splits: int = 3, shuffle: bool = False, random_state: Any = None) -> None:
        super().__init__(n_splits, shuffle=shuffle, random_state=random_state if shuffle else None)

    def _make_test_folds(self, X: Any, y: Any = None) -> Any:
        random = check_random_state(self.random_state)
        classes = np.unique(np.ravel(y), return_inverse=True)[1]
        folds = np.empty(len(classes), int)
        for label, count in enumerate(np.bincount(classes)):
            places = np.arange(max(count, self.n_splits))
            if self.shuffle:
                random.shuffle(places)
            of_class = np.empty_like(places)
            for fold, part in enumerate(np.array_split(places, self.n_splits)):
                of_class[part] = fold
            folds[classes == label] = of_class[:count]
        return folds


class _Splits:
    """A splitter that was given its data when it was made, and is iterated over."""

    def __init__(self, splitter: Any, count: int, labels: Any = None) -> None:
        self._splitter, self._data = splitter, (np.zeros(count), labels)

    def __iter__(self) -> Iterator[Any]:
        yield from self._splitter.split(*self._data)

    def __len__(self) -> int:
        return int(self._splitter.get_n_splits(*self._data))


def kfold(n: int, n_folds: int = 3, shuffle: bool = False, random_state: Any = None) -> _Splits:
    seed = random_state if shuffle else None
    return _Splits(model_selection.KFold(n_folds, shuffle=shuffle, random_state=seed), n)


def stratified_kfold(
    y: Any, n_folds: int = 3, shuffle: bool = False, random_state: Any = None
) -> _Splits:
    return _Splits(StratifiedKFold(n_folds, shuffle, random_state), len(y), y)


def leave_one_out(n: int) -> _Splits:
    return _Splits(model_selection.LeaveOneOut(), n)


def shuffle_split(
    n: int, n_iter: int = 10, test_size: Any = 0.1, train_size: Any = None, random_state: Any = None
) -> _Splits:
    sizes = {"test_size": test_size, "train_size": train_size}
    return _Splits(model_selection.ShuffleSplit(n_iter, random_state=random_state, **sizes), n)
