"""Refuse bad input at the call, naming the argument, its value and what is allowed."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from banditlib.arrays import Floats

MAX_BYTES = 2_000_000_000  # about all that a Binder session has
SUM_TOLERANCE = 1e-5  # wide enough for float32, too narrow for a forgotten action


def number(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: float = -math.inf,
    below: float = math.inf,
) -> float:
    """Return a finite float with low ≤ value ≤ high and above < value < below."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    x = float(value)
    if not (low <= x <= high and above < x < below):
        allowed = _interval(low, high, above, below)
        raise ValueError(f"{name} must be {allowed}, not {value!r}")
    return x


def probability(name: str, value: object) -> float:
    """Return a float in [0, 1]."""
    return number(name, value, 0, 1)


def flag(name: str, value: object) -> bool:
    """Return True or False."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole_number(name: str, value: object, low: int = 1) -> int:
    """Return an int of at least `low`. A float that is whole, such as 1e4, counts."""
    if not isinstance(value, Integral) and not number(name, value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    n: int = int(value)  # type: ignore[call-overload]
    if n < low:
        raise ValueError(f"{name} must be at least {low}, not {value!r}")
    return n


def numbers(
    name: str,
    values: ArrayLike,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: float = -math.inf,
    ndim: int | None = None,
    copy: bool = True,
) -> Floats:
    """Return a non-empty float array whose entries are finite and in range."""
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biufO":
            raise TypeError
        array = given.astype(float, copy=copy)
    except TypeError, ValueError:
        raise TypeError(
            f"{name} must hold only numbers, in equal rows, not {values!r:.80}"
        ) from None
    if ndim is not None and array.ndim != ndim:
        raise ValueError(
            f"{name} must have {ndim} dimension(s), not shape {array.shape}"
        )
    if array.size == 0:
        raise ValueError(f"{name} must not be empty")
    least, most = np.minmax(array)  # NaN if any entry is, and so refused
    if not (low <= least and above < least and most <= high and most < math.inf):
        bad = ~(np.isfinite(array) & (low <= array) & (above < array) & (array <= high))
        where, allowed = np.argwhere(bad)[0].tolist(), _interval(low, high, above)
        raise ValueError(f"{name}{where or ''} must be {allowed}, not {array[bad][0]}")
    return array


def distributions(name: str, values: ArrayLike, *shapes: tuple[int, ...]) -> Floats:
    """Return a new array of one of `shapes`, whose last axis holds probabilities."""
    array = numbers(name, values, low=0)
    if array.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise ValueError(f"{name} must have shape {expected}, not {array.shape}")
    totals = array.sum(axis=-1, keepdims=True)
    if (is_invalid := np.abs(totals - 1) > SUM_TOLERANCE).any():
        raise ValueError(f"{name} must sum to 1, not {totals[is_invalid][0]:.7g}")
    return array


def fits_in_memory(job: str, n_bytes: float, remedy: str) -> None:
    """Refuse a job that needs more than MAX_BYTES, before any of it is done."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{job} would need {n_bytes / 1e9:,.1f} GB of memory and the limit is "
            f"{MAX_BYTES / 1e9:g} GB; {remedy}"
        )


def _interval(
    low: float, high: float, above: float = -math.inf, below: float = math.inf
) -> str:
    if max(low, above) == -math.inf and min(high, below) == math.inf:
        return "a finite number"
    left = f"[{low:g}" if low > above else f"({above:g}"
    right = f"{high:g}]" if high < below else f"{below:g})"
    return f"in {left}, {right}"
