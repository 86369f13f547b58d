"""Homework 2's agents, set up for the probe tasks.

The recurrent ones are left out: the tasks ask for an observation's value, and theirs depends on the past.
"""

from typing import Any

from torch import Tensor

from autograder.wiring import Subject
from hw2_policy_gradient.agents.a2c_agent import A2CConfig
from hw2_policy_gradient.agents.daac_agent import DAACConfig
from hw2_policy_gradient.agents.impala_agent import IMPALAConfig
from hw2_policy_gradient.agents.ppo_agent import PPOConfig
from hw2_policy_gradient.agents.reinforce_agent import ReinforceConfig

QUICK: dict[str, Any] = {"total_steps": 2400, "hidden": (16,), "lr": 0.03, "lr_schedule": "linear"}


def value(agent: Any, obs: Tensor) -> Tensor:
    return agent.critic(obs)


SUBJECTS = {
    "reinforce": Subject(config=ReinforceConfig(**QUICK), value=value, bootstraps=False),
    "a2c": Subject(config=A2CConfig(**QUICK, rollout_steps=3), value=value),
    "ppo": Subject(config=PPOConfig(**QUICK, rollout_steps=9, epochs=2, minibatch_size=36), value=value),
    "impala": Subject(
        config=IMPALAConfig(**QUICK, rollout_steps=3, actors=0, lag=1), value=value, continuous=(False,)
    ),
    "daac": Subject(
        config=DAACConfig(**QUICK, rollout_steps=9, value_epochs=3), value=value, continuous=(False,)
    ),
}
