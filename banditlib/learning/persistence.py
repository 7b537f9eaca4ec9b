"""Save a learnt policy as versioned JSON, which loads without running any code."""

import base64
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from banditlib import checks
from banditlib.learning.softmax_policy import SoftmaxPolicy
from banditlib.offline.fitted import LearntPolicy
from banditlib.offline.provenance import TrainingSet
from banditlib.offline.reward_models import BayesianRidge, PessimisticPolicy
from banditlib.rules.ridge import RidgePosterior

FORMAT = "banditlib-policy"
VERSION = 1
MAX_FILE_BYTES = 200_000_000
ARRAY_TYPES = {
    "row_bits": "u1",
    "context_hashes": "<u8",
    "outcome_hashes": "<u8",
    "propensities": "<f8",
}


def save_policy(policy: LearntPolicy, path: str | os.PathLike[str]) -> None:
    """Write a policy from `BayesianRidge.policy` or `learn_policy` to the file `path`.

    The file is replaced in one step, so a failure leaves an earlier one intact.
    """
    document = {
        "format": FORMAT,
        "version": VERSION,
        **_encode_parameters(policy),
        "action_labels": policy.action_labels,
        "feature_names": policy.feature_names,
        "training_sets": list(map(_encode_training_set, policy.training_sets)),
    }
    data = json.dumps(document, allow_nan=False).encode()
    _require_size("policy", len(data))
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as directory:
        temporary_path = Path(directory) / "policy.json"
        temporary_path.write_bytes(data)
        temporary_path.replace(path)


def load_policy(path: str | os.PathLike[str]) -> LearntPolicy:
    """Read a policy that `save_policy` wrote, with its labels and feature names.

    Raises `ValueError` if the file is damaged, or its format is of a later version.
    """
    _require_size(os.fspath(path), Path(path).stat().st_size)
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        if document["version"] != VERSION:
            raise ValueError(
                f"its format has version {document['version']!r}, and this banditlib "
                f"reads version {VERSION}; upgrade banditlib"
            )
        return _decode_policy(document)
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a usable saved policy: {cause}") from error


def _encode_parameters(policy: Any) -> dict[str, Any]:
    if type(policy) is SoftmaxPolicy:
        return {
            "kind": "softmax",
            "theta": policy.theta.tolist(),
            "intercept": policy.intercept.tolist(),
        }
    if type(policy) is PessimisticPolicy and type(policy.model) is BayesianRidge:
        model = policy.model
        _require_size("policy", 10 * model.posterior.root.size)  # before it is text
        return {
            "kind": "ridge",
            "pessimism": policy.pessimism,
            "ridge": model.ridge,
            "has_intercept": model.intercept,
            "theta": model.posterior.theta.tolist(),
            "root": model.posterior.root.tolist(),
            "noise_sd": model.noise_sd,
            "action_noise_sd": model.action_noise_sd.tolist(),
            "tie_tolerance": model.tie_tolerance,
            "unlogged_actions": model.unlogged_actions,
        }
    raise TypeError(
        "policy must come from BayesianRidge.policy or learn_policy, whose parameters "
        f"are plain numbers, not be {policy!r:.80}"
    )


def _decode_policy(document: dict[str, Any]) -> LearntPolicy:
    labels, names = document["action_labels"], document["feature_names"]
    training_sets = frozenset(map(_decode_training_set, document["training_sets"]))
    if document["kind"] == "softmax":
        policy = SoftmaxPolicy(
            document["theta"],
            labels,
            intercept=document["intercept"],
            feature_names=names,
        )
        policy.training_sets = training_sets
        return policy
    if document["kind"] != "ridge":
        raise ValueError(f"kind must be 'softmax' or 'ridge', not {document['kind']!r}")
    model = BayesianRidge(
        len(labels),
        document["ridge"],
        document["noise_sd"],
        intercept=document["has_intercept"],
    )
    theta, root, noise_sd = (
        checks.numbers(name, document[name], ndim=ndim)
        for name, ndim in [("theta", 2), ("root", 3), ("action_noise_sd", 1)]
    )
    K, d = len(labels), theta.shape[1]
    model.n_features = d - model.intercept
    shapes = [theta.shape, root.shape, noise_sd.shape]
    if shapes != [(K, d), (K, d, d), (K,)] or len(names or ()) not in (
        0,
        model.n_features,
    ):
        raise ValueError(f"the shapes {shapes} do not match its labels and features")
    model._posterior, model.action_noise_sd = RidgePosterior(theta, root), noise_sd
    model.tie_tolerance = checks.number("tie_tolerance", document["tie_tolerance"], 0)
    unlogged = document["unlogged_actions"]
    model.unlogged_actions = tuple(a for a in range(K) if a in unlogged)
    model.action_labels, model.training_sets = tuple(labels), training_sets
    model.feature_names = None if names is None else tuple(names)
    return model.policy(document["pessimism"])


def _encode_training_set(training: TrainingSet) -> dict[str, Any]:
    arrays = {
        name: base64.b64encode(getattr(training, name).astype(dtype)).decode()
        for name, dtype in ARRAY_TYPES.items()
    }
    return vars(training) | arrays


def _decode_training_set(fields: dict[str, Any]) -> TrainingSet:
    arrays = {
        name: np.frombuffer(base64.b64decode(fields[name]), dtype)
        for name, dtype in ARRAY_TYPES.items()
    }
    names = fields["feature_names"]
    return TrainingSet(
        source_digest=fields["source_digest"],
        count_splits=tuple(fields["count_splits"]),
        feature_names=None if names is None else tuple(names),
        **arrays,
    )


def _require_size(name: str, n_bytes: int) -> None:
    if n_bytes > MAX_FILE_BYTES:
        raise ValueError(
            f"{name} takes {n_bytes / 1e6:,.0f} MB, and the limit for a saved policy "
            f"is {MAX_FILE_BYTES / 1e6:,.0f} MB"
        )
