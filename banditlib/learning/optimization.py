"""Learn a softmax policy by maximising an objective on a log (chapter 17)."""

import inspect
import math
from functools import partial
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.arrays import Floats, Ints
from banditlib.learning import objectives
from banditlib.learning.objectives import compute_ips_baseline, ips_objective
from banditlib.learning.softmax_policy import (
    Objective,
    SoftmaxPolicy,
    call_objective,
    ensure_features,
    value_and_gradient,
)
from banditlib.offline.labels import find_permutation
from banditlib.offline.logs import Log, require_log
from banditlib.offline.ordering import compute_sort_keys
from banditlib.offline.provenance import TrainingSet
from banditlib.offline.reward_models import append_constant
from banditlib.offline.units import compute_mean

PROXIMAL_WEIGHTS = (1e-2, 1e-3, 1e-4, 1e-5, 0.0)  # relative to a reward's mean size
EXCLUDED_LOGIT = -1e9
BASELINE_OBJECTIVES = (
    objectives.ips_objective,
    objectives.clipped_objective,
    objectives.poem_objective,
    objectives.imitation_objective,
    objectives.kl_robust_objective,
    objectives.smoothed_objective,
)


def learn_policy(
    log: Log,
    objective: Objective = ips_objective,
    *,
    ridge: float = 0.0,
    start: SoftmaxPolicy | None = None,
    max_steps: int = 50,
    intercept: bool = True,
    reward_baseline: float | None = None,
    **settings: Any,
) -> SoftmaxPolicy:
    """Maximise `objective(w, r − reward_baseline, **settings)` − ridge ‖θ‖² / 2.

    - `intercept`: give each action an intercept, which the ridge does not penalise.
    - `reward_baseline`: the pessimistic objectives take 0 to be the worst reward. For a
      built-in objective the default is the 5th percentile of the rewards, and the part
      of a reward below it is added by plain IPS, so that a rare loss is neither clipped
      nor made the baseline. For your own objective it is the lowest reward. With the
      default and no `start`, an action never logged gets probability 0.
    - `start`: where L-BFGS begins; by default, the uniform policy.

    A softmax that saturates early has no gradient left to correct it, so a proximal
    penalty keeps θ near its start. The penalty falls to 0 in five stages of at most
    `max_steps` steps. Features may be in any units, which matter only to the ridge.

    The objectives are not concave in θ, so the maximum is a local one, and the corners
    that clipping makes can halt the search short of it. With no ridge J often rises for
    as long as θ grows, and the result is all but deterministic.

    >>> from banditlib import clipped_objective
    >>> log = Log([0, 0, 0, 1], rewards=[1, 1, 0, 1], propensities=[0.9, 0.9, 0.9, 0.1])
    >>> learn_policy(log)().round(2).tolist()
    [0.0, 1.0]
    >>> learn_policy(log, clipped_objective, clip=1)().round(1).tolist()
    [0.9, 0.1]
    """
    require_log(log)
    if not callable(objective):
        raise TypeError(
            f"objective must be a function, such as poem_objective, not {objective!r}"
        )
    ridge = checks.number("ridge", ridge, low=0)
    max_steps = checks.whole_number("max_steps", max_steps)
    intercept = checks.flag("intercept", intercept) and log.distinct_contexts.size > 0
    n_contexts, n_features = ensure_features(log.distinct_contexts).shape
    n_bytes = 8 * log.n_actions * (6 * n_contexts + 80 * n_features)
    n_bytes += 8 * n_features * (4 * n_contexts + 5 * n_features)
    checks.fits_in_memory("learning", n_bytes, "use fewer rows, actions or features")
    theta, intercepts = _align_start(log, start, intercept)

    shifted = log[:]
    is_robust = getattr(objective, "func", objective) in BASELINE_OBJECTIVES
    shifted.rewards = _subtract_baseline(log, reward_baseline, is_robust)
    keys = compute_sort_keys(shifted)
    actions, features = keys.actions.argsort(kind="stable"), keys.features.argsort()
    if reward_baseline is None and start is None:
        is_logged = np.bincount(log.actions, minlength=log.n_actions) > 0
        actions, intercepts[~is_logged] = actions[is_logged[actions]], EXCLUDED_LOGIT
    problem = _reorder_log(shifted, keys.rows.argsort(), features, actions)
    cells = np.ix_(actions, features if features.size else [0])

    x, weights = ensure_features(problem.distinct_contexts), theta[cells]
    ridges = np.full(n_features, ridge)
    if intercept:
        # Subtracting one row first leaves a constant feature exactly 0.
        centre = x[0] + (x - x[0]).mean(axis=0)
        weights = np.column_stack([weights, intercepts[actions] + weights @ centre])
        x, ridges = append_constant(x - centre), np.append(ridges, 0)
    problem.distinct_contexts = x
    # Actions with identical rows get the same perturbation, and so stay tied.
    groups = np.unique(keys.actions[actions], return_inverse=True)[1]
    objective = partial(objective, **settings)
    if reward_baseline is None and shifted.rewards.min() < 0:
        objective = partial(_add_losses, objective)
    weights = _maximize(problem, objective, weights, ridges, groups, max_steps)
    theta[cells] = weights[:, :n_features]
    if intercept:
        intercepts[actions] = weights[:, -1] - theta[cells] @ centre

    policy = SoftmaxPolicy(
        theta, log.labels, intercept=intercepts, feature_names=log.feature_names
    )
    earlier = frozenset() if start is None else start.training_sets
    policy.training_sets = earlier | {TrainingSet.from_log(log)}
    return policy


def _maximize(
    log: Log,
    objective: Objective,
    start: Floats,
    ridges: Floats,
    action_groups: Ints,
    max_steps: int,
) -> Floats:
    """Return the θ that L-BFGS reaches from `start`, with a ridge for each feature."""
    from scipy.optimize import minimize  # slow to import

    _check_objective(objective, log)
    # SciPy's tolerances suit values near 1, and a click rate is a hundred times less.
    scale = compute_mean(log, np.abs(log.rewards)) or 1.0
    axes = _compute_search_axes(log, ridges / scale)
    # At a round start many weights can equal a round clip, a corner that traps L-BFGS.
    noise = np.random.default_rng(0).standard_normal(start.shape)
    step = 1e-3 * noise[action_groups].ravel()

    def compute_loss(step: Floats, proximal_weight: float) -> tuple[float, Floats]:
        theta = start + step.reshape(start.shape) @ axes
        J, gradient = value_and_gradient(theta, log, objective)
        return (
            (float(np.vdot(ridges * theta, theta)) / 2 - J) / scale
            + proximal_weight * float(step @ step) / 2,
            ((ridges * theta - gradient) @ axes.T).ravel() / scale
            + proximal_weight * step,
        )

    options: Any = {"maxiter": max_steps, "gtol": 1e-7, "maxcor": 30}
    for weight in PROXIMAL_WEIGHTS:
        step = minimize(
            compute_loss, step, (weight,), "L-BFGS-B", True, options=options
        ).x
    return start + step.reshape(start.shape) @ axes


def _align_start(
    log: Log, start: SoftmaxPolicy | None, intercept: bool
) -> tuple[Floats, Floats]:
    """Return the θ and intercepts of `start`, in the log's order of both."""
    shape = (log.n_actions, max(1, log.distinct_contexts.shape[1]))
    if start is None:
        return np.zeros(shape), np.zeros(log.n_actions)
    if not isinstance(start, SoftmaxPolicy) or start.theta.shape != shape:
        raise ValueError(
            f"start must be a SoftmaxPolicy with theta of shape {shape}, "
            f"not {start!r:.80}"
        )
    theta, intercepts = start.theta.copy(), start.intercept.copy()
    if start.action_labels is not None:
        actions = find_permutation("start", start.action_labels, log.labels)
        theta, intercepts = theta[actions], intercepts[actions]
    elif not log.order_is_known and (np.ptp(theta, axis=0).any() or np.ptp(intercepts)):
        raise ValueError(
            "start must have action_labels, because this log's actions have no agreed "
            "order; or give one with labels= in Log.from_frame"
        )
    if start.feature_names and log.feature_names:
        theta = theta[
            :, find_permutation("start", start.feature_names, log.feature_names)
        ]
    # An action excluded by an earlier fit can be learnt once it has been logged.
    is_logged = np.bincount(log.actions, minlength=log.n_actions) > 0
    intercepts[is_logged & (intercepts <= EXCLUDED_LOGIT / 2)] = 0
    if not log.distinct_contexts.size:
        return theta + (intercepts * is_logged)[:, None], intercepts * ~is_logged
    if not intercept and intercepts[is_logged].any():
        raise ValueError("start has an intercept, so intercept must be True")
    return theta, intercepts


def _subtract_baseline(log: Log, baseline: float | None, is_robust: bool) -> Floats:
    """Return the rewards less their baseline, without the subtraction's rounding."""
    if baseline is not None:
        return log.rewards - checks.number("reward_baseline", baseline)
    lowest = compute_ips_baseline(log) if is_robust else log.rewards.min()
    rewards = log.rewards - lowest
    # L-BFGS amplifies a difference in the last bit, so keep only the first 30 or so.
    unit = 2.0 ** (math.frexp(1.01 * np.ptp(rewards))[1] - 30)
    return np.round(rewards / unit) * unit + 0.0


def _add_losses(
    objective: Objective, w: Floats, r: Floats, **options: Any
) -> tuple[float, Floats]:
    """Apply `objective` to the positive part of `r`, and IPS to the negative part."""
    loss, loss_slopes = ips_objective(w, np.minimum(r, 0), **options)
    gain, gain_slopes = objective(w, np.maximum(r, 0), **options)
    return gain + loss, gain_slopes + loss_slopes


def _reorder_log(log: Log, rows: Ints, features: Ints, actions: Ints) -> Log:
    """Return these rows of the log, with only these features and actions, in order."""
    contexts, first_rows = np.unique(log.context_ids[rows], return_index=True)
    contexts = contexts[first_rows.argsort()]
    context_ids = np.empty(len(log.distinct_contexts), np.intp)
    context_ids[contexts] = np.arange(len(contexts))
    action_ids = np.empty(log.n_actions, np.intp)
    action_ids[actions] = np.arange(len(actions))
    return Log(
        action_ids[log.actions[rows]],
        log.rewards[rows],
        log.propensities[rows],
        log.distinct_contexts[np.ix_(contexts, features)] if features.size else None,
        context_ids=context_ids[log.context_ids[rows]] if features.size else None,
        n_actions=len(actions),
        sampling_weights=None if log.row_weights is None else log.row_weights[rows],
    )


def _compute_search_axes(log: Log, ridges: Floats) -> Floats:
    """Return rows of directions for θₐ, along which the logits change about equally.

    In raw units such as (1, age, income), J is too ill-conditioned for L-BFGS.
    """
    x = log.distinct_contexts
    totals = np.bincount(log.context_ids, log.row_weights, len(x))
    d = x.shape[1]
    # About I for one-hot contexts.
    moments = d * (x.T * totals / totals.sum()) @ x + np.diag(ridges)
    sizes = np.sqrt(moments.diagonal())
    sizes[sizes == 0] = 1
    spreads, directions = np.linalg.eigh(moments / sizes / sizes[:, None])
    spreads[spreads < 1e-12] = 1  # no context of the log lies in these directions
    return (directions / np.sqrt(spreads)).T / sizes


def _check_objective(objective: Objective, log: Log) -> None:
    """Try it on the logging policy, for L-BFGS takes a wrong answer in silence."""
    if log.row_weights is not None:
        try:
            inspect.signature(objective).bind_partial(row_weights=None)
        except TypeError:
            raise TypeError(
                "objective must take the keyword row_weights, as the built-in ones do, "
                "because this log has counts or sampling weights"
            ) from None
    answer = call_objective(objective, np.ones(len(log)), log)
    parts = answer if isinstance(answer, tuple | list) else ()
    if [np.shape(part) for part in parts] != [(), (len(log),)]:
        raise ValueError(
            "objective must return a number and an array of slopes with one for each "
            f"of the {len(log):,} rows, not {answer!r:.80}"
        )
    checks.numbers("the objective's value", answer[0])
    checks.numbers("the objective's slopes", answer[1])
