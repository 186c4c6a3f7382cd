"""Serves one Gymnasium environment over the protocol of docs/protocol.md.

The arguments are the environment's id, and a JSON object of keywords for gymnasium.make.
"""

from __future__ import annotations

import json
import os
import sys
from typing import Any

# From here on, whatever the environment prints goes to standard error.
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

try:
    import gymnasium
    import numpy as np
except ImportError as error:
    sys.exit(f"{sys.executable}: {error}; run 'pip install gymnasium', or name another Python")

MOST_SIGNALS = 1000


def describe_actions(space: gymnasium.Space[Any]) -> list[dict[str, Any]]:
    if isinstance(space, gymnasium.spaces.Box) and np.issubdtype(space.dtype, np.floating):
        if not space.is_bounded():
            sys.exit(f"the actions {space} have no limits; give the Box a finite low and high")
        limits = zip(space.low.ravel().tolist(), space.high.ravel().tolist())
        return [{"name": f"action{i}", "lower": a, "upper": b} for i, (a, b) in enumerate(limits)]
    if space.dtype is None:
        sys.exit(f"the actions {space} are not one Box; wrap the environment so that they are")
    return [{"discrete": True}]


def describe(env: gymnasium.Env[Any, Any]) -> dict[str, Any]:
    size = gymnasium.spaces.flatdim(env.observation_space)
    if size > MOST_SIGNALS:
        sys.exit(f"an observation has {size} entries; use a state of at most {MOST_SIGNALS}, not an image")
    return {
        "signals": [{"name": f"obs{i}"} for i in range(size)],
        "actions": describe_actions(env.action_space),
        "time_step": float(getattr(env.unwrapped, "dt", 1)),
        "reward": True,
    }


def read(env: gymnasium.Env[Any, Any], observation: Any) -> Any:
    flat = gymnasium.spaces.flatten(env.observation_space, observation)
    return np.asarray(flat, dtype=float).tolist()


def answer(env: gymnasium.Env[Any, Any], request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        return {"version": 1, "spec": describe(env)}
    if request["op"] == "reset":
        observation, _ = env.reset(seed=request["seed"])
        return {"reading": read(env, observation)}
    if request["op"] == "end":
        return {}
    action = np.array(request["action"], dtype=env.action_space.dtype)
    applied = action.tolist()  # after rounding, usually to float32
    observation, reward, terminated, truncated, _ = env.step(action.reshape(env.action_space.shape or ()))
    return {
        "reading": read(env, observation),
        "applied": applied,
        "reward": np.asarray(reward, dtype=float).item(),
        "terminated": bool(terminated),
        "truncated": bool(truncated),
    }


def serve(name: str, keywords: dict[str, Any]) -> None:
    try:
        env = gymnasium.make(name, **keywords)
    except gymnasium.error.Error as error:
        sys.exit(str(error))
    with env:
        for line in sys.stdin:
            request = json.loads(line)
            print(json.dumps({"reply_to": request["id"], **answer(env, request)}), file=replies, flush=True)


serve(sys.argv[1], json.loads(sys.argv[2]) or {})
