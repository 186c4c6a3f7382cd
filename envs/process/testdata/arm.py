"""A user's own Gymnasium environment: it prints, and observes a dictionary with a sine before its cosine."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict


class Arm(gymnasium.Env[Any, Any]):
    def __init__(self, limit: float = 1, reach: float = 3) -> None:
        print("building the arm", end="")
        self.action_space = Box(-limit, limit, shape=(1, 2))
        self.observation_space = Dict(joint=Box(-1, 1, shape=(2,)), tool=Box(-9, 9, shape=(1,)))
        self.reach = reach
        self.state = np.zeros(2)

    def observe(self) -> dict[str, Any]:
        angle, tool = self.state
        return {"joint": np.array([np.sin(angle), np.cos(angle)], "float32"), "tool": np.array([tool], "float32")}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = np.zeros(2)
        return self.observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.state += action[0]
        if self.state[1] < 0:
            raise RuntimeError("the tool hit the table")
        return self.observe(), self.state[1], self.state[1] >= self.reach, False, {}


gymnasium.register("Arm-v0", "arm:Arm")
