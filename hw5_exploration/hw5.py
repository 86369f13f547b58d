# %% [markdown]
# # Homework 5: exploration and offline RL
#
# This notebook runs **your** code and draws what it does. Each section first checks the exercises that it
# uses, and the notebook stops at the first one that you have not written. Edit the `.py` files and run the
# cell again: the kernel needs no restart. The [handout](README.md) has the equations, and the
# [chapter](notes.md) derives them.
#
# It also uses your PPO from homework 2 and your DQN from homework 3. Sections 5 and 6 need nothing from
# sections 2 to 4, so you can run the first two cells and jump there.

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
from hw5_exploration.auxiliary.pixel_control import pixel_control_rewards
from hw5_exploration.bonuses.bonus import Steps
from hw5_exploration.bonuses.counts import discretize, simhash
from hw5_exploration.bonuses.rnd import build_rnd
from hw5_exploration.critics.offline_losses import expectile_loss
from hw5_exploration.data.sources import dataset_for
from hw5_exploration.mazes import add_visits_scale, draw_cells, draw_visits, visits_over_time
from hw5_exploration.presets import PRESETS
from infrastructure.envs.tasks.rooms import PixelRooms, Rooms
from infrastructure.optimizers import Optimizers
from infrastructure.rl_trainer import Trainer

SCALE = float(os.environ.get("NOTEBOOK_SCALE", "1"))  # Below 1, every training run is that much shorter.
torch.set_num_threads(1)
plt.rcParams.update({"figure.figsize": (7, 3), "axes.spines.top": False, "axes.spines.right": False})


def train(preset, **changes):
    config = replace(PRESETS[preset], **changes)
    trainer = Trainer(replace(config, total_steps=int(config.total_steps * SCALE)))
    trainer.train()
    return trainer


# %% [markdown]
# ## 1. How far does random exploration get?
#
# In each maze, a uniform random policy runs 500 episodes from the top left. Brighter cells were visited more
# often, and white ones never. The star marks the goal, which gives the only positive reward.

# %%
rng = np.random.default_rng(0)
figure, panels = plt.subplots(1, 3, figsize=(11, 3), layout="constrained")
for panel, (size, steps) in zip(panels, {"small": 40, "medium": 60, "large": 100}.items(), strict=True):
    walkers = Rooms(500, size=size)
    walkers.start(np.arange(500), rng)
    arrived = np.any([walkers.advance(rng.integers(4, size=500))[1] for _ in range(steps)], axis=0)
    draw_visits(panel, walkers, walkers.visits, f"{size}: {arrived.sum()} of 500 arrive")
add_visits_scale(figure)
plt.show()

# %% [markdown]
# ## 2. Counting continuous states
#
# Each point is a state, coloured by its discrete code. States with the same code share a visit count.
#
# **Try it:** use 2 hyperplanes, and then 50. Which points can SimHash never tell apart, however many it has?

# %%
check("hw5.discretize", "hw5.simhash", "hw5.count_bonus")

# %%
torch.manual_seed(0)
points = 2 * torch.rand(4000, 2) - 1
codes = {"A grid": discretize(points, width=0.4), "SimHash": simhash(points, torch.randn(6, 2))}
figure, panels = plt.subplots(1, 2, figsize=(7, 3.5), layout="constrained")
for panel, (name, code) in zip(panels, codes.items(), strict=True):
    kinds, kind = code.long().unique(dim=0, return_inverse=True)
    panel.scatter(*points.T, c=kind % 20, cmap="tab20", s=6)
    panel.set(title=f"{name}: {len(kinds)} codes", aspect="equal")
plt.show()

# %% [markdown]
# ## 3. RND: prediction error as a measure of novelty
#
# RND's predictor is trained on a random policy's transitions in the medium maze, and then evaluated at every
# cell. Brighter cells have a larger prediction error. Compare each picture with the visit counts.

# %%
check("hw5.rnd_errors", "hw5.rnd_update")

# %%
maze = Rooms(1, size="medium")
sights = torch.tensor(maze.sights)
data = dataset_for("random", PRESETS["iql_medium"])
seen = Steps(*(torch.tensor(column) for column in (data.obs, data.actions, data.next_obs)))
rnd = build_rnd(sights.shape[1], (64,), Optimizers(lr=3e-3), torch.device("cpu"), features=16, clip=5)
rnd.prepare(seen)
figure, panels = plt.subplots(1, 4, figsize=(13, 2.6), layout="constrained")
draw_visits(panels[0], maze, (seen.next_obs[:, None] == sights).all(dim=-1).sum(dim=0), "Visits")
figure.colorbar(panels[0].images[-1])
for panel, updates, title in zip(panels[1:], (0, 30, 500), ("Untrained", "Early", "Late"), strict=True):
    for _ in range(int(updates * SCALE)):
        rows = torch.randint(len(data), (256,))
        rnd.update(Steps(*(column[rows] for column in seen)))
    draw_cells(panel, maze, rnd.errors(sights).detach(), title, vmin=0, cmap="magma")
    figure.colorbar(panel.images[-1])
plt.show()

# %% [markdown]
# ## 4. Exploring the large maze
#
# This trains PPO without an intrinsic reward, and then with RND. Training both takes under a minute.
#
# **Try it:** add `bonus_coef=1000` to the second run. Does the agent ever settle on the goal?

# %%
check("hw5.running_sums", "hw5.intrinsic_advantages", "hw5.two_streams")

# %%
visits_over_time({"ppo_large": train("ppo_large"), "rnd_large": train("rnd_large")})

# %% [markdown]
# ## 5. Overestimation in offline Q-learning
#
# DQN and CQL learn offline from the same ten episodes. Each picture shows the highest Q-value in each cell. No
# return in this maze is above 1, so any larger value on a colour bar is an overestimate.

# %%
check("hw5.cql_penalty")

# %%
maze = Rooms(1, size="medium")
sights = torch.tensor(maze.sights)
figure, panels = plt.subplots(1, 2, figsize=(10, 3), layout="constrained")
for panel, name in zip(panels, ("dqn_medium_narrow", "cql_medium_narrow"), strict=True):
    draw_cells(panel, maze, train(name).agent.learner.q_net(sights).detach().amax(dim=-1), name)
    figure.colorbar(panel.images[-1])
plt.show()

# %% [markdown]
# ## 6. Expectile regression and advantage weighting
#
# Suppose that the dataset holds four actions in one state, with Q-values 0, 0.1, 0.2 and 1. Each curve is the
# expectile loss as a function of V, and the dot marks its minimum, which is the τ-expectile.

# %%
check("hw5.weighted_likelihood", "hw5.awac_update", "hw5.expectile_loss", "hw5.iql_update")

# %%
worth, guesses = torch.tensor([0, 0.1, 0.2, 1]), torch.linspace(0, 1.1, 111)
for expectile, style in [(0.5, "-"), (0.9, "--"), (0.99, ":")]:
    losses = torch.stack([expectile_loss(worth - guess, expectile=expectile) for guess in guesses])
    (line,) = plt.plot(guesses, losses, style, label=f"τ = {expectile}")
    plt.plot(guesses[losses.argmin()], losses.min(), "o", color=line.get_color())
plt.xlabel("V")
plt.legend()
plt.show()

# %% [markdown]
# Each arrow is a policy's most probable action, after training on the mixed dataset. Follow them from the top left.
#
# **Try it:** give AWAC `temperature=100`. Which other policy does it now resemble?

# %%
figure, panels = plt.subplots(1, 3, figsize=(12, 3), layout="constrained")
for panel, name in zip(panels, ("bc_medium", "awac_medium", "iql_medium"), strict=True):
    moves = train(name).agent.act(maze.sights, {}, deterministic=True).actions
    draw_cells(panel, maze, np.zeros(len(moves)), name, cmap="Greys")
    for (row, column), move in zip(maze.places, moves, strict=True):
        if maze.plan[row, column] not in "#G":
            panel.text(column, row, "↑→↓←"[move], ha="center", va="center")
plt.show()

# %% [markdown]
# ## 7. Extension: the rewards of pixel control
#
# The agent steps to the right in the small maze. Its view shifts, and each cell of the image gets a reward equal
# to its mean absolute change. Which actions would this reward encourage, and which would it discourage?

# %%
check("hw5.pixel_rewards")

# %%
frames = torch.tensor(PixelRooms(1, size="small").sights[[23, 24]]) / 255
figure, panels = plt.subplots(1, 3, figsize=(8, 3), layout="constrained")
pictures = [*frames.movedim(1, -1), pixel_control_rewards(frames[:, None], cell_size=2)[0, 0]]
for panel, picture, title in zip(panels, pictures, ("Before", "After", "Rewards"), strict=True):
    panel.imshow(picture)
    panel.set(title=title, xticks=[], yticks=[])
plt.show()
