# %% [markdown]
# # Homework 3: Q-learning and actor-critic
#
# This notebook runs **your** code and draws what it does. Each section first checks the exercises that it
# uses, and the notebook stops at the first one that you have not written. Edit the `.py` files and run the
# cell again: the kernel needs no restart. The [handout](README.md) has the equations.
#
# The last section draws the optional warm-up. If you begin with that, run the first cell and jump there.

# %%
# %load_ext autoreload
# %autoreload 2
import os
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(next(p for p in (Path.cwd(), *Path.cwd().parents) if (p / "infrastructure").is_dir())))

import matplotlib.pyplot as plt
import numpy as np
import torch

from autograder import check
from hw3_q_actor_critic.agents.tabular import bellman_backup
from hw3_q_actor_critic.critics.targets import double_q_target, polyak_update, td_target
from hw3_q_actor_critic.policies.epsilon_greedy import epsilon_greedy
from hw3_q_actor_critic.policies.squashed_gaussian import tanh_gaussian_log_prob
from hw3_q_actor_critic.presets import PRESETS
from infrastructure.envs.tasks.grids import Grid
from infrastructure.rl_trainer import Trainer
from infrastructure.tracking.plotting import Curve, draw_curves

SCALE = float(os.environ.get("NOTEBOOK_SCALE", "1"))  # Below 1, every training run is that much shorter.
torch.set_num_threads(1)
plt.rcParams.update({"figure.figsize": (7, 3), "axes.spines.top": False, "axes.spines.right": False})


def train(preset, **changes):
    config = replace(PRESETS[preset], **changes)
    trainer = Trainer(replace(config, total_steps=int(config.total_steps * SCALE)))
    trainer.train()
    return trainer


# %% [markdown]
# ## 1. ε-greedy
#
# Of these four actions, the second is the best and the third is nearly as good. ε-greedy explores uniformly,
# whatever the Q-values are: it tries the third no more often than the worst.

# %%
check("hw3.epsilon_greedy")

# %%
q_values = torch.tensor([[0.0, 1.0, 0.99, -5.0]]).repeat(5000, 1)
for shift, epsilon in zip((-0.25, 0, 0.25), (0.1, 0.5, 1.0), strict=True):
    shares = epsilon_greedy(q_values, epsilon=epsilon).bincount(minlength=4) / 5000
    plt.bar(np.arange(4) + shift, shares, width=0.25, label=f"ε = {epsilon}")
plt.xticks(range(4), [f"Q = {q:.2f}" for q in q_values[0]])
plt.legend()
plt.show()

# %% [markdown]
# ## 2. Overestimation: the maximum of noisy estimates is biased
#
# Every action here is worth exactly 0, and two networks each estimate that with noise of standard deviation 1.
#
# **Try it:** a real target network is an old copy of the online one, so their errors are correlated. Raise
# that correlation, `alike`, toward 1. How much of the bias does the double-Q target still remove?

# %%
check("hw3.td_target", "hw3.double_q_target")

# %%
alike = 0.0
counts, plain, double = [1, 2, 4, 8, 16, 32], [], []
rewards, goes_on = torch.zeros(5000), {"terminated": torch.zeros(5000, dtype=torch.bool), "gamma": 1.0}
for count in counts:
    online = torch.randn(5000, count)
    target = alike * online + (1 - alike**2) ** 0.5 * torch.randn(5000, count)
    plain.append(td_target(rewards, target, **goes_on).mean())
    double.append(double_q_target(rewards, online, target, **goes_on).mean())
plt.plot(counts, plain, "o-", label="TD target")
plt.plot(counts, double, "s--", label="double-Q target")
plt.xlabel("number of actions")
plt.ylabel("mean target")
plt.legend()
plt.show()

# %% [markdown]
# ## 3. Soft (Polyak) updates of a target network
#
# One noisy weight jumps at update 100. A smaller τ smooths out more of the noise, but follows the jump more slowly.

# %%
check("hw3.polyak")

# %%
path = (torch.arange(400) >= 100) + 0.2 * torch.randn(400)
plt.plot(path, color="lightgrey", label="online")
for tau, style in [(0.1, "--"), (0.01, ":")]:
    online, target, followed = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1), []
    torch.nn.init.zeros_(target.weight)
    for value in path:
        torch.nn.init.constant_(online.weight, value)
        polyak_update(online, target, tau=tau)
        followed.append(target.weight.item())
    plt.plot(followed, style, label=f"τ = {tau}")
plt.xlabel("update")
plt.legend()
plt.show()

# %% [markdown]
# ## 4. DQN in a casino
#
# Here is the same overestimation bias in your agent. Every game in this casino is fair, so every true value
# is 0. Each TD target bootstraps from values that are already too high, so the bias accumulates.

# %%
check("hw3.dqn_update")

# %%
curves = [Curve(name, train(name).logger.rows) for name in ("dqn_casino", "double_dqn_casino")]
draw_curves(plt.gca(), curves, metric="predicted_q")
plt.show()

# %% [markdown]
# ## 5. What tanh does to a Gaussian
#
# The bars are squashed samples, and the lines are your density. A wider Gaussian does not always give more
# entropy, because its samples pile up at the bounds. Which of the three has the most entropy?

# %%
check("hw3.squashed_log_prob")

# %%
actions = torch.linspace(-0.99, 0.99, 300)[:, None]
for std, colour, style in [(0.3, "C0", "-"), (0.9, "C1", "--"), (2.0, "C2", ":")]:
    plt.hist((0.2 + std * torch.randn(20_000)).tanh(), bins=60, density=True, alpha=0.25, color=colour)
    log_probs = tanh_gaussian_log_prob(
        torch.full_like(actions, 0.2), torch.full_like(actions, std).log(), actions.atanh()
    )
    plt.plot(actions, log_probs.exp(), style, color=colour, label=f"σ = {std}")
plt.ylim(0, 2.5)
plt.xlabel("action")
plt.legend()
plt.show()

# %% [markdown]
# ## 6. What SAC learned
#
# Training takes under a minute. An angle of 0 is upright. The motor is too weak to lift the pendulum
# directly: find the region where the policy pushes *with* the angular velocity, to add energy, and
# the region where it brakes.

# %%
check("hw3.sac_update")

# %%
sac = train("sac_pendulum")
angles, spins = np.meshgrid(np.linspace(-np.pi, np.pi, 80), np.linspace(-8, 8, 80))
obs = torch.tensor(np.stack([np.cos(angles), np.sin(angles), spins], axis=-1).reshape(-1, 3)).float()
with torch.no_grad():
    torques = sac.agent.policy.act(obs, deterministic=True)
    pictures = {"torque": torques, "value": sac.agent.critics(obs, torques).mean(dim=0)}
figure, panels = plt.subplots(1, 3, figsize=(12, 3), layout="constrained")
draw_curves(panels[0], [Curve("sac_pendulum", sac.logger.rows)])
for panel, (title, picture) in zip(panels[1:], pictures.items(), strict=True):
    figure.colorbar(panel.pcolormesh(angles, spins, picture.reshape(angles.shape)))
    panel.set(title=title, xlabel="angle", ylabel="angular velocity")
plt.show()

# %% [markdown]
# ## 7. The warm-up: values in a table
#
# A walker starts at the bottom left and must reach the bottom right. Each step costs 1, and the cliff
# between them costs 100. In value iteration, correct values spread from the goal by one cell in each sweep.
# Q-learning does not know the dynamics, so its values are right only in states that it has often visited.

# %%
check("hw3.value_iteration", "hw3.q_learning")

# %%
grid = Grid("CliffWalking-v1")
figure, panels = plt.subplots(3, 1, figsize=(7, 7.5), layout="constrained")
tables = [torch.zeros_like(grid.rewards)]
for _ in range(20):
    tables.append(bellman_backup(tables[-1], grid.rewards, grid.transitions, gamma=0.99))
grid.draw(panels[0], tables[5].numpy(), "Value iteration, after 5 sweeps")
grid.draw(panels[1], tables[20].numpy(), "After 20")
grid.draw(panels[2], train("q_learning_cliff").agent.q.numpy(), "Q-learning")
plt.show()
