"""Logged bandit feedback: a row for each decision (chapter 13)."""

import copy
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.offline import columns, frames
from banditlib.offline.columns import Column
from banditlib.offline.labels import (
    find_permutation,
    get_order,
    label_array,
    normalize_label,
)
from banditlib.offline.provenance import Source
from banditlib.offline.replay import compute_run_propensities
from banditlib.results import Result

ROW_ATTRIBUTES = (
    "actions",
    "rewards",
    "propensities",
    "users",
    "counts",
    "sampling_weights",
    "index",
    "source_rows",
)


class Log:
    """What was shown, what it earned, and the chance that it had of being shown.

    - `actions`, `rewards`, `propensities`: one value for each row.
    - `users`: whose row it is, or None. Rows of one user may be dependent.
    - `n_actions`: as given, or else one more than the largest action logged.
    - `labels`: the name of each action; 0, 1, ... unless a data frame named them.
    - `feature_names`: the name of each feature, or None if the contexts had no names.
    - `counts`: how many identical impressions each row stands for, or None. A row
      whose count is 0 is left out.
    - `sampling_weights`: for a downsampled log, 1 / (the probability that each row was
      kept), or None.

    A recommender repeats each context many times. To store it once, pass the distinct
    contexts as `contexts` and say in `context_ids` which one each row saw. Either way:

    - `distinct_contexts`: shape (n_contexts, n_features). A log without contexts has
      one context of no features.
    - `context_ids`: row i saw `distinct_contexts[context_ids[i]]`.
    - `contexts`: shape (n_rows, n_features), built on demand; None without contexts.

    >>> log = Log(actions=[0, 2, 2], rewards=[1, 0, 1], propensities=[0.2, 0.5, 0.5])
    >>> log[log.actions == 2]
    <Log: 2 rows, 3 actions, mean reward 0.5>
    """

    def __init__(
        self,
        actions: ArrayLike,
        rewards: ArrayLike,
        propensities: ArrayLike,
        contexts: ArrayLike | None = None,
        users: ArrayLike | None = None,
        *,
        n_actions: int | None = None,
        context_ids: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        sampling_weights: ArrayLike | None = None,
    ) -> None:
        self.index = index = columns.index_of(actions)
        if n_actions is not None:
            n_actions = checks.whole_number("n_actions", n_actions)
        actions = columns.as_column("actions", actions)
        if any(isinstance(action, str) for action in actions[:1]):
            raise ValueError(
                f"actions must be numbers, but row 0 has {actions[0]!r}; "
                "for named actions use Log.from_frame"
            )
        self.actions = columns.positions("actions", actions, n_actions, index)
        self.n_actions = n_actions or int(self.actions.max()) + 1
        self.labels: Sequence[Hashable] = range(self.n_actions)
        self.knows_all_actions = n_actions is not None  # if not, a target may add more
        self.order_is_known = True  # if not, a target must name its actions

        def read(name: str, values: object, validate: Any) -> Any:
            return validate(name, self.column(name, values), index)

        self.rewards: Floats = read("rewards", rewards, columns.numbers)
        self.propensities: Floats = read(
            "propensities", propensities, columns.validate_propensities
        )
        self.users = None if users is None else read("users", users, columns.names)
        self.distinct_contexts, self.context_ids = self._contexts(contexts, context_ids)
        self.feature_names = (
            () if contexts is None else frames.get_feature_names(contexts)
        )
        self.sampling_weights: Floats | None = None
        if sampling_weights is not None:
            self.sampling_weights = read(
                "sampling_weights", sampling_weights, columns.validate_sampling_weights
            )
        self.source = Source(self.actions, self.rewards, self.propensities, index)
        self.source_rows = np.arange(len(self))
        self.counts: Ints | None = None
        self.count_splits: tuple[str, ...] = ()  # the splits that divided the counts
        self._unit_cache: tuple[Column, Ints] | None = None
        if counts is not None:
            self._set_counts(read("counts", counts, columns.validate_counts))

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        action: str = "item_id",
        reward: str = "click",
        propensity: str = "propensity_score",
        context: str | Sequence[str] | None = None,
        user: str | None = None,
        *,
        labels: Iterable[Hashable] | None = None,
        count: str | None = None,
        sampling_weight: str | None = None,
    ) -> Log:
        """Make a log from the named columns of a pandas or polars data frame.

        Actions may be names or ids of any size. `labels` lists all of them, logged or
        not, and fixes their order; otherwise those logged are numbered in sorted order.
        `count` and `sampling_weight` name the columns of `counts` and
        `sampling_weights`.
        """
        if not hasattr(frame, "columns") and not isinstance(frame, dict):
            raise TypeError(f"frame must be a data frame, not {frame!r:.80}")
        index = columns.index_of(frame)

        def read(name: str | None, validate: Any) -> Any:
            return None if name is None else frames.read_column(frame, name, validate)

        ids = read(action, columns.names)
        found, actions = columns.encode(ids)
        if labels is None:
            columns.require_one_spelling(f"column {action!r}", found, actions, index)
        else:
            given = columns.as_column("labels", list(labels))
            labels = columns.names("labels", given).tolist()
            position = {label: a for a, label in enumerate(labels)}
            if len(position) < len(labels):
                raise ValueError(f"labels must not repeat, but are {labels!r:.80}")
            actions = np.array([position.get(label, -1) for label in found])[actions]
            columns.require(actions >= 0, f"column {action!r}", "in labels", ids, index)

        names = [context] if isinstance(context, str) else context
        names = [] if names is None else list(names)
        features = [read(name, columns.numbers) for name in names]
        log = cls(
            actions,
            read(reward, columns.numbers),
            read(propensity, columns.validate_propensities),
            np.column_stack(features) if features else None,
            read(user, columns.names),
            n_actions=None if labels is None else len(position),
            sampling_weights=read(sampling_weight, columns.validate_sampling_weights),
        )
        log.index = log.source.index = index
        log.feature_names = frames.require_distinct_names(
            [*map(normalize_label, names)]
        )
        every_label = tuple(found if labels is None else labels)
        if every_label != tuple(log.labels):
            log.labels, log.order_is_known = every_label, labels is not None
        if count is not None:
            log._set_counts(read(count, columns.validate_counts))
        return log

    @classmethod
    def from_result(cls, result: Result, run: int = 0) -> Log:
        """Make a log from one run of `simulate(..., record=True)`.

        The policy must define `probabilities`, or be a built-in Thompson sampler.
        """
        if not isinstance(result, Result):
            raise TypeError(f"result must come from simulate, not be {result!r:.80}")
        history = result.history
        run = checks.whole_number("run", run, low=0)
        checks.number("run", run, 0, result.n_runs - 1)
        return cls(
            history.actions[run],
            history.rewards[run],
            compute_run_propensities(result, run),
            None if history.contexts is None else history.contexts[run],
            n_actions=result.n_arms,
        )

    @property
    def contexts(self) -> Floats | None:
        n_features = self.distinct_contexts.shape[1]
        remedy = "use distinct_contexts and context_ids"
        checks.fits_in_memory("contexts", 8 * len(self) * n_features, remedy)
        if not n_features:
            return None
        contexts = self.distinct_contexts[self.context_ids]
        names = self.feature_names
        return contexts if names is None else label_array(contexts, feature_names=names)

    @property
    def row_weights(self) -> Floats | None:
        """How many impressions each row represents; None if each represents one."""
        if self.counts is None:
            return self.sampling_weights
        weights = 1.0 if self.sampling_weights is None else self.sampling_weights
        return self.counts * weights

    @property
    def units(self) -> Ints:
        """Number the independent units: each row's user, or else the row itself."""
        if self.users is None:
            return np.arange(len(self))
        if self._unit_cache is None or self._unit_cache[0] is not self.users:
            self._unit_cache = self.users, columns.encode(self.users)[1]
        return self._unit_cache[1].copy()

    @property
    def unit_counts(self) -> Ints | None:
        """How many identical independent units each row is; None if users are named."""
        return self.counts if self.users is None else None

    @property
    def logged_labels(self) -> list[Hashable]:
        """The labels of the actions that occur in at least one row."""
        return [self.labels[a] for a in columns.encode(self.actions)[0]]

    def by_label(self, values: ArrayLike) -> dict[Hashable, Any]:
        """Key a vector, or the columns of a table, that is in the order of `labels`."""
        array = checks.numbers("values", values)
        if (order := get_order("values", values, "action_orders")) is not None:
            array = array[..., find_permutation("values", order, self.labels)]
        if array.shape[-1:] != (self.n_actions,):
            raise ValueError(
                f"values must end in an axis of {self.n_actions} actions, "
                f"not have shape {array.shape}"
            )
        training_sets = getattr(values, "training_sets", ())
        parts = array.tolist() if array.ndim == 1 else array.T
        if training_sets and array.ndim > 1:
            parts = [label_array(part, training_sets=training_sets) for part in parts]
        return dict(zip(self.labels, parts, strict=True))

    def folds(self, n_folds: int = 2, seed: int = 0) -> Ints:
        """Assign the users (or rows) at random to equal folds; return each row's."""
        n_folds = checks.whole_number("n_folds", n_folds, low=2)
        if self.unit_counts is not None:
            raise ValueError(
                "a row with a count belongs to several folds; use log.split, or "
                "log.iterate_folds, which divide the counts"
            )
        ranks = self._shuffled_units(seed)
        checks.number("n_folds", n_folds, 2, int(ranks.max()) + 1)
        return ranks % n_folds

    def iterate_folds(
        self, n_folds: int = 2, seed: int = 0
    ) -> Iterator[tuple[Log, Log, Ints]]:
        """For each fold, yield the rest of the log, the fold, and the fold's rows."""
        if self.unit_counts is None:
            fold = self.folds(n_folds, seed)
            for k in range(fold.max() + 1):
                yield self[fold != k], self[fold == k], np.flatnonzero(fold == k)
            return
        n_folds = checks.whole_number("n_folds", n_folds, low=2)
        parts = _create_rng(seed).multinomial(self.unit_counts, [1 / n_folds] * n_folds)
        for counts in parts.T:
            yield (
                *self._divide_counts(self.unit_counts - counts),
                np.flatnonzero(counts),
            )

    def split(self, fraction: float = 0.5, seed: int = 0) -> tuple[Log, Log]:
        """Return a random `fraction` of the users (or rows), and then the rest.

        Without users, the impressions of a counted row are assigned independently.
        """
        fraction = checks.number("fraction", fraction, above=0, below=1)
        if (counts := self.unit_counts) is not None:
            return self._divide_counts(_create_rng(seed).binomial(counts, fraction))
        ranks = self._shuffled_units(seed)
        n_units = int(ranks.max()) + 1
        first = ranks < np.clip(round(fraction * n_units), 1, n_units - 1)
        return self[first], self[~first]

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: slice | ArrayLike) -> Log:
        """Select rows by a mask, a slice or their positions."""
        if not isinstance(rows, slice):
            selection, rows = rows, columns.as_column("rows", rows)
            if rows.dtype == object:  # as when a comparison met a missing value
                ok = np.array([isinstance(row, bool | np.bool_) for row in rows])
                columns.require(ok, "rows", "True or False", rows, self.index)
                rows = rows.astype(bool)
            if rows.dtype == bool:
                self.column("rows", selection)
        else:  # indices, so that the selection shares no memory with this log
            rows = np.arange(len(self))[rows]
        if rows.dtype == bool:  # found once, rather than once for each column
            rows = np.flatnonzero(rows)
        part = copy.copy(self)
        part._unit_cache = None
        for name in ROW_ATTRIBUTES:
            if (column := getattr(self, name)) is not None:
                setattr(part, name, column[rows])
        if len(part) == 0:
            raise ValueError("rows must select at least one row of the log")
        used, part.context_ids = columns.renumber(self.context_ids[rows])
        part.distinct_contexts = self.distinct_contexts.take(used, axis=0)
        return part

    def __repr__(self) -> str:
        size = f"{len(self):,} rows, {self.n_actions:,} actions"
        if self.users is not None:
            size += f", {self.units.max() + 1:,} users"
        mean_reward = np.average(self.rewards, weights=self.row_weights)
        return f"<Log: {size}, mean reward {mean_reward:.4g}>"

    def _set_counts(self, counts: Ints) -> None:
        columns.require_no_rates(self.rewards, counts)
        self.counts = self.source.counts = counts
        if not counts.any():
            raise ValueError("counts must not all be 0")
        vars(self).update(vars(self[counts > 0]))

    def _divide_counts(self, first_counts: Ints) -> tuple[Log, Log]:
        """Return a log with `first_counts` of each row, and a log with the rest."""
        split_id = zlib.crc32(first_counts.tobytes())
        parts = []
        for side, counts in enumerate([first_counts, self.counts - first_counts]):  # type: ignore[operator]
            if not counts.any():
                raise ValueError("the log has too few impressions to be split this way")
            part = self[counts > 0]
            part.counts = counts[counts > 0]
            part.count_splits = (*self.count_splits, f"{split_id}:{side}")
            parts.append(part)
        return parts[0], parts[1]

    def _shuffled_units(self, seed: int) -> Ints:
        units = self.units
        if units.max() == 0:
            raise ValueError("a log must have at least 2 users (or rows) to be split")
        return _create_rng(seed).permutation(int(units.max()) + 1)[units]

    def column(self, name: str, values: object) -> Column:
        """Return `values` as an array with one entry for each row of the log."""
        column = columns.as_column(name, values)
        self.require_rows(name, len(column), columns.index_of(values))
        return column

    def require_rows(self, name: str, n_rows: int, index: Column | None) -> None:
        """Refuse a column or table whose rows do not match the log's, one for one."""
        if n_rows != len(self):
            raise ValueError(
                f"{name} has {n_rows} rows and actions has {len(self)}, so row "
                f"{min(n_rows, len(self))} is incomplete; the lengths must be equal"
            )
        columns.require_same_rows(name, index, self.index)

    def find_rows(self, name: str, n_rows: int, index: Column | None) -> Ints:
        """Return where each row of the log is in a column or table of `n_rows` rows.

        It may have a row for each row of this log, or of the log it was selected from.
        """
        source = self.source
        if n_rows == len(source.actions):
            has_source_index = index is not None and np.array_equal(index, source.index)  # type: ignore[arg-type]
            if n_rows != len(self) or has_source_index:
                columns.require_same_rows(name, index, source.index)
                return self.source_rows
        self.require_rows(name, n_rows, index)
        return np.arange(n_rows)

    def _contexts(self, contexts: object, ids: object) -> tuple[Floats, Ints]:
        if contexts is None:
            if ids is not None:
                raise ValueError("context_ids needs the contexts that it points to")
            return np.empty((1, 0)), np.zeros(len(self), dtype=np.intp)
        table = columns.as_array("contexts", contexts)
        if table.ndim not in (1, 2) or len(table) == 0:
            raise ValueError(
                f"contexts must have shape (n_rows, n_features), not {table.shape}"
            )
        index = columns.index_of(contexts)
        distinct = columns.numbers("contexts", table.reshape(len(table), -1), index)
        if ids is None:
            self.require_rows("contexts", len(distinct), index)
            return distinct, np.arange(len(self))
        column = self.column("context_ids", ids)
        return distinct, columns.positions("context_ids", column, len(distinct))


def require_log(log: object) -> None:
    """Raise `TypeError` unless `log` is a `Log`."""
    if not isinstance(log, Log):
        raise TypeError(f"log must be a Log (see Log.from_frame), not {log!r:.80}")


def _create_rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(checks.whole_number("seed", seed, low=0))
