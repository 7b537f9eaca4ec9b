"""Learning from logs: the second half of the course."""

from banditlib.offline.cross_fitting import cross_fit
from banditlib.offline.datasets import open_bandit_frame, open_bandit_log
from banditlib.offline.estimators import (
    action_totals,
    average_rows,
    direct_method,
    doubly_robust,
    effective_sample_size,
    importance_weights,
    ips,
    mean_rewards,
    residuals,
    snips,
    with_estimated_propensities,
)
from banditlib.offline.evaluation import Evaluation, evaluate
from banditlib.offline.intervals import (
    Comparison,
    compare_targets,
    textbook_interval,
    value_interval,
)
from banditlib.offline.logs import Log
from banditlib.offline.regressors import RewardRegressor
from banditlib.offline.reward_models import BayesianRidge
from banditlib.rules.curse import (
    beta_lower_bound,
    corrected_estimates,
    disappointment,
    empirical_bayes,
    expected_disappointment,
    expected_maximum,
    simulate_disappointment,
)

__all__ = [
    "BayesianRidge",
    "Comparison",
    "Evaluation",
    "Log",
    "RewardRegressor",
    "action_totals",
    "average_rows",
    "beta_lower_bound",
    "compare_targets",
    "corrected_estimates",
    "cross_fit",
    "direct_method",
    "disappointment",
    "doubly_robust",
    "effective_sample_size",
    "empirical_bayes",
    "evaluate",
    "expected_disappointment",
    "expected_maximum",
    "importance_weights",
    "ips",
    "mean_rewards",
    "open_bandit_frame",
    "open_bandit_log",
    "residuals",
    "simulate_disappointment",
    "snips",
    "textbook_interval",
    "value_interval",
    "with_estimated_propensities",
]
