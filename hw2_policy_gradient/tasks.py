"""How the extensions' configs make their environments, and measure on levels that training never meets."""

from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from infrastructure.agent import Metrics
from infrastructure.config import Config, bounded
from infrastructure.envs import Envs
from infrastructure.envs.array_tasks import make_array_envs
from infrastructure.evaluation import evaluate
from infrastructure.rl_trainer import Trainer
from infrastructure.seeds import validation_seeds

TRAIL = "course/Trail-v0"
MOST_LEVELS = 1_000_000
HELD_OUT = {"first_level": MOST_LEVELS, "levels": 2000}
MEASURED_EPISODES = 200


@dataclass(frozen=True, kw_only=True)
class ArrayTaskConfig(Config):
    def make_envs(self, count: int, **options: Any) -> Envs:
        """Steps all the copies of a task at once, if it is written for that."""
        fast = make_array_envs(self.env, count, max_episode_steps=self.max_episode_steps, **options)
        return fast or super().make_envs(count)


@dataclass(frozen=True, kw_only=True)
class LevelsConfig(ArrayTaskConfig):
    # How many levels of course/Trail-v0 training sees. The final evaluation is on these too.
    levels: int = bounded(12, 1, MOST_LEVELS)

    def make_envs(self, count: int, **options: Any) -> Envs:
        own = {"levels": self.levels} if self.env == TRAIL else {}
        return super().make_envs(count, **own | options)

    def measure(self, trainer: Trainer) -> Metrics:
        """The deterministic policy's return on the training levels, and on others."""
        if self.env != TRAIL:
            return {}
        seeds = validation_seeds(trainer.seed, MEASURED_EPISODES)
        kinds = {
            "seen_return": partial(self.make_envs),
            "held_out_return": partial(self.make_envs, **HELD_OUT),
        }
        return {
            name: fmean(evaluate(trainer.agent, trainer.normalizer, make_envs, seeds))
            for name, make_envs in kinds.items()
        }
