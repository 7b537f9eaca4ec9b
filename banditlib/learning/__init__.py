"""Policy learning from a log, and the recommender on which it is tested."""

from banditlib.learning.audience import Audience
from banditlib.learning.loggers import popularity, view_features, viewed_items
from banditlib.learning.objectives import (
    clipped_objective,
    imitation_objective,
    ips_objective,
    kl_robust_objective,
    poem_objective,
    smoothed_objective,
    snips_objective,
    worst_case_weights,
)
from banditlib.learning.optimization import learn_policy
from banditlib.learning.persistence import load_policy, save_policy
from banditlib.learning.recommender import Recommender, click_curve
from banditlib.learning.ridge_path import RidgePath
from banditlib.learning.softmax_policy import SoftmaxPolicy, value_and_gradient
from banditlib.learning.tuning import Grid, true_outcomes, validate

__all__ = [
    "Audience",
    "Grid",
    "Recommender",
    "RidgePath",
    "SoftmaxPolicy",
    "click_curve",
    "clipped_objective",
    "imitation_objective",
    "ips_objective",
    "kl_robust_objective",
    "learn_policy",
    "load_policy",
    "poem_objective",
    "popularity",
    "save_policy",
    "smoothed_objective",
    "snips_objective",
    "true_outcomes",
    "validate",
    "value_and_gradient",
    "view_features",
    "viewed_items",
    "worst_case_weights",
]
