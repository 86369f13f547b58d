# %% [markdown]
# # Homework 6: inverse reinforcement learning
#
# This notebook runs **your** code and draws what it does. Each section first checks the exercises that it
# uses, and the notebook stops at the first one that you have not written. Edit the `.py` files and run the
# cell again: the kernel needs no restart. The [handout](README.md) has the equations.
#
# From section 5 on, it also uses your PPO from homework 2 and your SAC from homework 3.

# %%
# %load_ext autoreload
# %autoreload 2
import os
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(next(p for p in (Path.cwd(), *Path.cwd().parents) if (p / "infrastructure").is_dir())))

import matplotlib.pyplot as plt
import torch

from autograder import check
from hw6_inverse_rl.critics.discriminator import build_scorer
from hw6_inverse_rl.critics.gail import gail_reward
from hw6_inverse_rl.critics.losses import discriminator_loss, gradient_penalty
from hw6_inverse_rl.pictures import draw_cells, draw_reward, meadow_rewards
from hw6_inverse_rl.policies.soft_policy import expected_visits, soft_value_iteration
from hw6_inverse_rl.presets import PRESETS
from infrastructure.envs.tasks.meadow import Meadow
from infrastructure.fast.adam import Adam
from infrastructure.rl_trainer import Trainer
from infrastructure.tracking.plotting import Curve, draw_curves

SCALE = float(os.environ.get("NOTEBOOK_SCALE", "1"))  # Below 1, every training run is that much shorter.
torch.set_num_threads(1)
plt.rcParams.update({"figure.figsize": (7, 3), "axes.spines.top": False, "axes.spines.right": False})


def train(preset, *, reward=None, **changes):
    config = replace(PRESETS[preset], **changes)
    trainer = Trainer(replace(config, total_steps=int(config.total_steps * SCALE)))
    if reward is not None:
        trainer.agent.reward = reward
    trainer.train()
    return trainer


# %% [markdown]
# ## 1. From a reward to state visitation counts
#
# The reward is 1 at home and −2 in mud, and the agent starts at the bottom left. Each picture shows its
# expected visits in 16 steps. Scaling the reward up does not change which trajectory is best, but it makes the
# soft-optimal policy less random.
#
# **Try it:** add 10 to every reward. What changes? What does that say about recovering a reward?

# %%
check("hw6.soft_value_iteration", "hw6.visits")

# %%
meadow = Meadow()
rewards, transitions = torch.tensor(meadow.rewards).float(), torch.tensor(meadow.transitions).float()
start = torch.eye(len(rewards))[-meadow.shape[1]]
figure, panels = plt.subplots(1, 4, figsize=(13, 3), layout="constrained")
draw_cells(panels[0], meadow, meadow.rewards, "Reward")
for panel, factor in zip(panels[1:], (0.2, 1, 5), strict=True):
    policies = soft_value_iteration(factor * rewards, transitions, horizon=16)
    visits = expected_visits(policies, transitions, start)
    draw_cells(panel, meadow, visits.numpy(), f"Visits, for {factor} × the reward")
plt.show()

# %% [markdown]
# ## 2. From demonstrations back to a reward
#
# Now the learner sees only the expert's episodes, and changes the reward until its own visits match them.
#
# **Try it:** give it 10 demonstrations. Then keep those 10, and set `features="terrain"`.

# %%
check("hw6.maxent_gradient")

# %%
walker = train("maxent_meadow", demonstrations=200, features="cells").agent
meadow_rewards(meadow, walker.rewards().numpy())

# %% [markdown]
# ## 3. What the gradient penalty is for
#
# The expert's data and the learner's do not overlap, as at the start of training. With no penalty the logit
# grows without bound, and D becomes a step function. The reward −log(1 − D) is then flat around the learner's
# data, so it does not tell the learner how to improve. With the penalty, it rises toward the expert's data.

# %%
check("hw6.discriminator_loss", "hw6.gradient_penalty", "hw6.gail_reward")

# %%
torch.manual_seed(0)
expert, learner = 2 + 0.4 * torch.randn(100, 1), -2 + 0.4 * torch.randn(100, 1)
line = torch.linspace(-3.5, 3.5, 200)[:, None]
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3), layout="constrained")
for coef, style in [(0, "-"), (1, "--")]:
    net = build_scorer(1, (16,))
    optimizer = Adam(net.parameters(), lr=0.03)
    for _ in range(int(300 * SCALE)):
        optimizer.zero_grad()
        discriminator_loss(net(expert), net(learner)).backward()
        (coef * gradient_penalty(net, expert, learner, torch.rand(100))).backward()
        optimizer.step()
    logits = net(line).detach()
    left.plot(line, logits.sigmoid(), style, label=f"penalty × {coef}")
    right.plot(line, gail_reward(logits, form="positive"), style)
for points, name, style in [(learner, "learner", "C3x"), (expert, "expert", "C2|")]:
    left.plot(points, 0 * points - 0.08, style, label=name)
left.set(title="D")
left.legend()
right.set(title="−log(1 − D), up to 1", ylim=(-0.05, 1))
plt.show()

# %% [markdown]
# ## 4. Three forms of GAIL's reward
#
# All three rise with the logit. Look at where each is flat, and at its value at a logit of 0, where D is one
# half and the discriminator cannot tell the expert from the learner.

# %%
logits = torch.linspace(-5, 5, 100)
for form, style in [("positive", "-"), ("negative", "--"), ("logit", ":")]:
    plt.plot(logits, gail_reward(logits, form=form), style, label=form)
plt.axhline(0, color="grey", linewidth=0.5)
plt.xlabel("logit")
plt.ylabel("reward")
plt.legend()
plt.show()

# %% [markdown]
# ## 5. Reward bias: GAIL with no demonstrations
#
# Neither run has any demonstration, so the discriminator keeps its initial weights. Predict each curve before
# you look. A random policy keeps the pole up for about 22 steps.

# %%
check("hw6.relabel", "hw6.discriminator_update")

# %%
names = ("gail_cartpole_no_expert", "gail_cartpole_negative_no_expert")
draw_curves(plt.gca(), [Curve(name, train(name).logger.rows) for name in names])
plt.show()

# %% [markdown]
# ## 6. Two rewards for the same behaviour
#
# GAIL and AIRL each learn from ten demonstrations that go round the wall to the circle. Training both takes
# under a minute. Where is each reward highest? Does it describe the goal, or the way there?

# %%
check("hw6.airl_logits", "hw6.airl_discriminator", "hw6.airl_reward")

# %%
runs = {name: train(name) for name in ("gail_maze", "airl_maze")}
figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for panel, (name, run) in zip(panels, runs.items(), strict=True):
    draw_reward(panel, run, run.agent.discriminator.portable_reward, name)
plt.show()

# %% [markdown]
# ## 7. Move the wall
#
# The two rewards are frozen, and a new policy learns from each, with the gap on the other side.

# %%
figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
for panel, (name, run) in zip(panels, runs.items(), strict=True):
    reward = run.agent.discriminator.portable_reward
    moved = train(f"{name}_moved", reward=reward)
    draw_reward(panel, moved, reward, f"{name}_moved")
plt.show()
