"""Time sampling from each replay buffer as it grows, and with --atari, fill a frame buffer and weigh it."""

import argparse
import sys
import timeit
from functools import partial

import numpy as np
import psutil
import torch
from gymnasium.spaces import Box, Discrete

from hw3_q_actor_critic.critics.targets import n_step_returns
from infrastructure.envs import Spaces
from infrastructure.replay_buffer import FrameBuffer, NStepBuffer, PrioritizedBuffer, ReplayBuffer, Store
from infrastructure.rollout import Rollout

SIZES = (10_000, 100_000, 1_000_000)
STEPS, ENVS, EPISODE, BATCH = 250, 4, 125, 128


def fill(store: Store, spaces: Spaces, size: int) -> None:
    obs = torch.from_numpy(np.ones((STEPS, ENVS, *spaces.obs.shape), spaces.obs_dtype))
    ended = (torch.arange(1, STEPS + 1) % EPISODE == 0)[:, None].expand(STEPS, ENVS)
    rollout = Rollout(obs, ended.long(), ended.float(), obs, ended, ended & False, ended | True)
    for _ in range(size // (STEPS * ENVS)):
        store.add(rollout)


def make(kind: str, size: int, frame: tuple[int, int] = (10, 10)) -> Store:
    obs = Box(0, 255, (4, *frame), np.uint8) if kind == "frames" else Box(-1, 1, (8,))
    spaces = Spaces(obs, Discrete(2))
    base = (FrameBuffer if kind == "frames" else ReplayBuffer)(
        spaces, capacity=size, num_envs=ENVS, gamma=0.99
    )
    store: Store = base
    if kind == "3-step":
        store = NStepBuffer(base, n=3, n_step_returns=n_step_returns)
    if kind == "prioritised":
        store = PrioritizedBuffer(base, priorities=torch.abs, weights=lambda chances, size, progress: chances)
    fill(store, spaces, size)
    return store


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--atari", action="store_true", help="needs 8 GB of free memory")
    torch.set_num_threads(1)
    if parser.parse_args().atari:
        before = psutil.Process().memory_info().rss
        store = make("frames", 1_000_000, (84, 84))
        print(f"{len(store):,} Atari steps take {(psutil.Process().memory_info().rss - before) / 1e9:.2f} GB")
        return 0
    print(f"Microseconds per batch of {BATCH}, at sizes {SIZES}")
    for kind in ("uniform", "3-step", "prioritised", "frames"):
        times = [
            min(timeit.repeat(partial(make(kind, n).sample, BATCH), number=200, repeat=5)) / 200
            for n in SIZES
        ]
        print(f"{kind:12}", *(f"{1e6 * time:6.0f}" for time in times))
    return 0


if __name__ == "__main__":
    sys.exit(main())
