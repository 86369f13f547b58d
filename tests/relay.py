"""A PettingZoo parallel environment with all that makes a team awkward. `--env tests.relay` finds it."""

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete
from pettingzoo import ParallelEnv


class Relay(ParallelEnv):
    """red_0 leaves after `first_leaves` steps, and the others after 4. Each is paid its place in the list, plus 1."""

    def __init__(self, first_leaves=2, cut=False, actions="discrete"):
        self.metadata, self.possible_agents = {}, ["red_0", "red_1", "blue_0"]
        self.first_leaves, self.cut, self.taken = first_leaves, cut, []
        self.seen = [Discrete(5), Dict(time=Box(0, 9, (2,))), Box(0, 255, (1, 1, 3), np.uint8)]
        self.choices = {
            "discrete": [Discrete(2, start=5), MultiDiscrete([2, 3], start=[0, 1]), Discrete(3)],
            "continuous": [Box(0, 4, (1,)), Box(-2, 2, (1, 2)), Box(-np.inf, np.inf, (3,))],
            "mixed": [Discrete(2), Box(0, 1, (1,)), Discrete(2)],
            "nested": [Dict(a=Discrete(2))] * 3,
        }[actions]

    def observation_space(self, agent):
        return self.seen[self.possible_agents.index(agent)]

    def action_space(self, agent):
        return self.choices[self.possible_agents.index(agent)]

    def observe(self):
        each = [self.time, {"time": np.full(2, self.time, np.float32)}, np.full((1, 1, 3), 51, np.uint8)]
        return {agent: each[self.possible_agents.index(agent)] for agent in self.agents}

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return self.observe(), {}

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        self.taken.append(actions)
        self.time += 1
        obs, rewards = (
            self.observe(),
            {agent: self.possible_agents.index(agent) + 1.0 for agent in self.agents},
        )
        cut = dict.fromkeys(self.agents, self.cut and self.time == 4)
        over = {
            a: self.time == (self.first_leaves if a == "red_0" else 4) and not cut[a] for a in self.agents
        }
        self.agents = [agent for agent in self.agents if not (over[agent] or cut[agent])]
        return obs, rewards, over, cut, {}


parallel_env = Relay
