"""Compare labels, and keep them attached to the arrays that they describe."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

INVISIBLE = re.compile("[\u200b\u2060\ufeff]")  # the spaces that have no width
ACCENTS = re.compile("[\u0300-\u036f]")
TAGS = ("action_orders", "feature_orders", "training_sets")


class LabelledArray(np.ndarray):
    """An array that knows what its last axis means, and which rows it was fitted on.

    Elementwise arithmetic, as in `0.9 * policy(x) + 0.1 / 3`, takes the union of its
    operands' tags. Copying, rounding, pickling and selecting rows keep them too. Any
    other operation could move the columns, and so drops them.
    """

    action_orders: frozenset[tuple[Hashable, ...]] = frozenset()
    feature_orders: frozenset[tuple[str, ...]] = frozenset()
    training_sets: frozenset[Any] = frozenset()

    def __array_wrap__(
        self, array: Any, context: Any = None, return_scalar: bool = False
    ) -> Any:
        array = np.asarray(array)
        if return_scalar:
            return array[()]
        if context is None or context[0].signature:  # a reduction or a matrix product
            return array
        return copy_tags(array, *context[1])

    def __getitem__(self, key: Any) -> Any:
        result = super().__getitem__(key)
        is_row_key = isinstance(key, int | np.integer | slice) or (
            isinstance(key, np.ndarray) and key.ndim == 1
        )
        return copy_tags(result, self) if self.ndim > 1 and is_row_key else result

    def astype(self, *args: Any, **options: Any) -> Any:
        return copy_tags(np.asarray(self).astype(*args, **options), self)

    def copy(self, *args: Any, **options: Any) -> Any:
        return copy_tags(np.asarray(self).copy(*args, **options), self)

    def round(self, *args: Any, **options: Any) -> Any:
        return copy_tags(np.asarray(self).round(*args, **options), self)

    def argmax(self, *args: Any, **options: Any) -> Any:
        indices = np.asarray(self).argmax(*args, **options)
        if np.ndim(indices) == 0:
            return indices
        return label_array(indices, training_sets=self.training_sets)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _restore_array, (np.asarray(self), vars(self))

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def copy_tags(values: NDArray[Any], *sources: Any) -> LabelledArray:
    """Return a view of `values` with the tags of the `sources` that match its width."""
    array = values.view(LabelledArray)
    for source in sources:
        if isinstance(source, LabelledArray):
            is_same_width = source.shape[-1:] == array.shape[-1:]
            for tag in TAGS if is_same_width else ["training_sets"]:
                setattr(array, tag, getattr(array, tag) | getattr(source, tag))
    return array


def _restore_array(values: NDArray[Any], tags: dict[str, Any]) -> LabelledArray:
    array = values.view(LabelledArray)
    vars(array).update(tags)
    return array


def label_array(
    values: NDArray[Any],
    *,
    action_labels: Iterable[Hashable] | None = None,
    feature_names: Iterable[str] | None = None,
    training_sets: Iterable[Any] = (),
) -> LabelledArray:
    """Return a view of `values` with these tags."""
    array = values.view(LabelledArray)
    if action_labels is not None:
        array.action_orders = frozenset([tuple(action_labels)])
    if feature_names is not None:
        array.feature_orders = frozenset([tuple(feature_names)])
    array.training_sets = frozenset(training_sets)
    return array


def get_order(name: str, values: object, tag: str) -> tuple[Any, ...] | None:
    """Return the one ordering in the `tag` of `values`, or None if it has none."""
    orders = getattr(values, tag, ())
    if len(orders) > 1:
        first, second, *_ = sorted(orders, key=str)
        raise ValueError(
            f"{name} combines columns in the order {first!r:.80} with columns in the "
            f"order {second!r:.80}; build every log with the same labels= and context="
        )
    return next(iter(orders), None)


def normalize_label(label: Hashable) -> Hashable:
    """Return a label as a plain Python value, without stray spaces."""
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str):
        return label
    # "é" can be stored as one character or two, which look the same.
    return unicodedata.normalize("NFC", INVISIBLE.sub("", label).strip())


def format_label(label: Hashable) -> str:
    """Spell 7, 7.0 and "7" alike, since a column's name is often forced to be text."""
    if type(label) is int:
        return str(label)
    label = normalize_label(label)
    is_whole = isinstance(label, bool | float) and float(label).is_integer()
    return str(int(label) if is_whole else label)  # type: ignore[call-overload]


def compute_spelling_key(label: Hashable) -> str:
    """Return text that ignores case, width, accents, spacing and punctuation.

    >>> [compute_spelling_key(x) for x in ("Thé vert.", "ｈａｔ", "size 1-11", "?")]
    ['thevert', 'hat', 'size1 11', '?']
    """
    if not isinstance(label, str):
        return str(label)
    text = ACCENTS.sub("", unicodedata.normalize("NFKD", label).casefold())
    spaced = "".join(" " if unicodedata.category(c)[0] in "PZC" else c for c in text)
    # A separator between digits is part of the name: 1-11 is not 11-1.
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(spaced.split())) or text


def find_indices(labels: Iterable[Hashable], among: Sequence[Hashable]) -> NDArray[Any]:
    """Return the index in `among` of each of `labels`, or −1 if it is absent."""
    index = {format_label(label): i for i, label in enumerate(among)}
    return np.array([index.get(format_label(label), -1) for label in labels], np.intp)


def find_absent(
    labels: Sequence[Hashable], among: Sequence[Hashable]
) -> list[Hashable]:
    """Return those of `labels` that are not in `among`."""
    return list(compress(labels, find_indices(labels, among) < 0))


def find_permutation(
    name: str, labels: Sequence[Hashable], expected: Sequence[Hashable]
) -> NDArray[Any]:
    """Return the indices that put `labels` in the order of `expected`."""
    indices = find_indices(expected, labels)
    if len(labels) != len(expected) or (indices < 0).any():
        raise ValueError(
            f"{name} must be for {tuple(expected)!r:.80}, in any order, "
            f"not for {tuple(labels)!r:.80}"
        )
    return indices
