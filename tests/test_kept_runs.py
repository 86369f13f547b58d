"""The runs that the benchmarks share."""

import pytest

from benchmarks import learning
from hw2_policy_gradient.presets import PRESETS
from infrastructure.rl_trainer import Trainer


def test_ctrl_c_stops_a_benchmark_and_the_unfinished_run_is_not_measured(tmp_path, monkeypatch):
    def press_ctrl_c(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(learning, "RUNS", tmp_path)
    monkeypatch.setattr(Trainer, "train", press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        learning.finished_run("ppo_cartpole", PRESETS["ppo_cartpole"], 0)
