"""Turn a column, as people really have it, into a clean array, or name its bad row."""

import math
import re
from collections.abc import Hashable
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.offline.labels import compute_spelling_key, normalize_label

Column = NDArray[Any]
NUMBER = (Real, Decimal, np.bool_)
NUMBER_WITH_COMMA = re.compile(r"'-?[\d.]+,[\d.,]+'")


def index_of(values: object) -> Column | None:
    """Return the row index of a pandas object, and None for anything else."""
    return np.asarray(values.index) if hasattr(values, "iloc") else None  # type: ignore[attr-defined]


def require(
    ok: Column, name: str, allowed: str, values: Column, index: Column | None = None
) -> None:
    """Refuse the first row that is not ok, giving its index too if that differs."""
    if not ok.all():
        where = np.unravel_index(ok.argmin(), ok.shape)
        row = int(where[0])
        place = f"row {row}"
        if index is not None and len(index) == len(ok) and index.item(row) != row:
            place += f" (index {index[row]})"
        found = f"{values.item(where)!r:.80}"
        if found in ("nan", "None", "<NA>"):
            found += ", a missing value"
            if row == len(ok) - 1 > 0:
                found += "; the last row of a file is often empty, or holds totals"
        elif NUMBER_WITH_COMMA.fullmatch(found):
            found += "; read the file with thousands= or decimal=, whichever applies"
        raise ValueError(f"{name} must be {allowed}, but {place} has {found}")


def as_array(name: str, values: object) -> Column:
    """Return an array in which text is still told apart from numbers."""
    if hasattr(values, "toarray"):  # a SciPy sparse matrix
        sparse: Any = values
        n_bytes = 16 * math.prod(sparse.shape)
        checks.fits_in_memory(f"{name}.toarray()", n_bytes, "use fewer features")
        values = sparse.toarray()
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), None, array)  # type: ignore[call-overload]
    if array.dtype.kind in "UT":  # NumPy turns [1, "a"] into ["1", "a"]
        return np.asarray(values, dtype=object)
    if array.dtype.kind not in "biufO":
        remedy = "; convert times to numbers, such as days since a fixed date"
        raise TypeError(
            f"{name} must hold numbers or text, not {array.dtype}"
            + remedy * (array.dtype.kind in "Mm")
        )
    return array


def as_column(name: str, values: object) -> Column:
    """Return one value for each row. Shape (n, 1) counts, and never broadcasts."""
    array = as_array(name, values)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one column, not of shape {array.shape}")
    if len(array) == 0:
        raise ValueError(f"{name} must have at least one row")
    return array.ravel()


def numbers(name: str, array: Column, index: Column | None = None) -> Floats:
    """Return a copy as finite floats."""
    if array.dtype == object:
        # One "n/a" makes a whole column of a file text, so look for that row first.
        for test, allowed in [
            (_reads_as_number, "a number"),
            (lambda value: isinstance(value, NUMBER), "a number and not text"),
        ]:
            ok = np.vectorize(test, otypes=[bool])(array)
            require(ok, name, allowed, array, index)
    floats = array.astype(float)
    require(np.isfinite(floats), name, "a finite number", floats, index)
    return floats


def positions(
    name: str, array: Column, size: int | None, index: Column | None = None
) -> Ints:
    """Return whole numbers in 0, ..., size − 1."""
    x = array if array.dtype.kind in "iu" else numbers(name, array, index)
    ok = (x >= 0) & (x < (size or np.iinfo(np.intp).max))
    if x.dtype.kind == "f":
        ok &= x == np.floor(x)
    allowed = f"from 0 to {size - 1}" if size else "from 0 up"
    require(ok, name, f"a whole number {allowed}", array, index)
    return x.astype(np.intp)


def names(name: str, array: Column, index: Column | None = None) -> Column:
    """Return ids, all of them text or all of them whole numbers.

    Text is tidied, but never read as a number: "007" is not "7".
    """
    if array.dtype.kind in "iu":
        return array.copy()
    if array.dtype == object and any(isinstance(value, str) for value in array):
        normalized = {v: normalize_label(v) for v in set(array) if isinstance(v, str)}
        text = np.array([normalized.get(value, "") for value in array], dtype=object)
        require(text != "", name, "a name in every row", array, index)
        return text
    if array.dtype == object and all(type(value) is int for value in array):
        return array.copy()  # perhaps too long for a float to hold
    if array.dtype.kind == "f":
        require(~np.isnan(array), name, "a name in every row", array, index)
    x = numbers(name, array, index)
    exact = 2 ** (np.finfo(array.dtype if array.dtype.kind == "f" else float).nmant + 1)
    ok = (x == np.floor(x)) & (np.abs(x) < exact)  # longer ids have lost digits
    require(ok, name, "a name or an exact whole number", array, index)
    return x.astype(np.int64)


def encode(ids: Column) -> tuple[list[Any], Ints]:
    """Return the distinct ids in sorted order, and each row's position among them."""
    if ids.dtype != object:
        distinct, codes = renumber(ids)
        return distinct.tolist(), codes
    position = {id_: i for i, id_ in enumerate(sorted(set(ids)))}  # sorts each once
    return list(position), np.array([position[id_] for id_ in ids])


def renumber(ids: Column) -> tuple[Column, Ints]:
    """Return the distinct whole numbers in order, and each row's position among them.

    >>> [part.tolist() for part in renumber(np.array([7, 2, 7]))]
    [[2, 7], [1, 0, 1]]
    """
    if (ids[1:] > ids[:-1]).all():
        return ids, np.arange(len(ids))
    least, most = np.minmax(ids)
    if least < 0 or most > 32 * len(ids):
        return np.unique(ids, return_inverse=True)
    # Ticking small numbers off a list is several times faster than sorting them.
    seen = np.zeros(int(most) + 1, dtype=bool)
    seen[ids] = True
    distinct = np.flatnonzero(seen)
    position = np.empty(len(seen), dtype=np.intp)
    position[distinct] = np.arange(len(distinct))
    return distinct, position[ids]


def require_one_spelling(
    name: str, distinct: list[Any], codes: Ints, index: Column | None
) -> None:
    """Refuse names such as "Mug" and "mug.", which would split one action in two."""
    spellings: dict[str, Hashable] = {}
    for code in codes[np.sort(np.unique(codes, return_index=True)[1])]:
        label = distinct[code]
        first = spellings.setdefault(compute_spelling_key(label), label)
        if first != label:
            allowed = f"spelt one way ({first!r}) unless labels= lists both"
            values = np.array(distinct, dtype=object)[codes]
            require(codes != code, name, allowed, values, index)


def require_same_rows(name: str, index: Column | None, expected: Column | None) -> None:
    """Refuse a pandas object whose index shows that its rows are not the log's."""
    if index is None or expected is None or np.array_equal(index, expected):
        return
    plain = np.arange(len(index))
    unnumbered = np.array_equal(index, plain) or np.array_equal(expected, plain)
    if not unnumbered or set(index) == set(expected):
        raise ValueError(
            f"{name} has a different index from the log's actions, so its rows may be "
            "in another order; align it with .loc, or drop the index"
        )


def validate_propensities(name: str, column: Column, index: Column | None) -> Floats:
    """Return probabilities in (0, 1]."""
    p = numbers(name, column, index)
    ok = (p > 0) & (p <= 1 + 1e-12)  # a computed probability can round just past 1
    require(ok, name, "in (0, 1]", p, index)
    return p


def validate_counts(name: str, column: Column, index: Column | None) -> Ints:
    """Return whole numbers from 0 up."""
    return positions(name, column, None, index)


def validate_sampling_weights(
    name: str, column: Column, index: Column | None
) -> Floats:
    """Return weights of at least 1."""
    weights = numbers(name, column, index)
    allowed = "at least 1, being 1 / (the probability that the row was kept)"
    require(weights >= 1 - 1e-12, name, allowed, weights, index)
    return weights


def require_no_rates(rewards: Floats, counts: Ints) -> None:
    """Reject counted rows whose rewards look like clicks divided by impressions."""
    is_fraction = (rewards > 0) & (rewards < 1) & (counts > 1)
    if is_fraction.any() and rewards.min() >= 0 and rewards.max() <= 1:
        clicks = rewards * counts  # a rate may have been rounded to two decimals
        if (np.abs(clicks - clicks.round()) <= 0.0051 * counts).all():
            row = is_fraction.argmax()
            raise ValueError(
                f"row {row} has reward {rewards[row]:g} and count {counts[row]}, which "
                "looks like a click rate. A count repeats identical impressions, so "
                "give one row for the clicks (reward 1) and one for the rest (reward "
                "0); if each really earned this reward, multiply the rewards by 100"
            )


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except TypeError, ValueError:
        return False
    return True
