"""Makes datasets by running a policy, and caches the experts' demonstrations."""

import contextlib
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import torch
from filelock import FileLock

from infrastructure.agent import Agent
from infrastructure.collectors import WholeEpisodes
from infrastructure.datasets.dataset import Dataset, concatenate
from infrastructure.datasets.storage import load_dataset, save_dataset
from infrastructure.envs import Envs, GymEnvs, Spaces, make_env
from infrastructure.errors import CourseError
from infrastructure.evaluation import ENVS_AT_ONCE
from infrastructure.experts import Expert
from infrastructure.normalization import Normalizer
from infrastructure.runner import Runner
from infrastructure.seeds import training_seeds
from infrastructure.tracking.run_folder import RUNS

CACHE = RUNS / "demonstrations"


def record_episodes(
    agent: Agent[Any], make_envs: Callable[[int], Envs], seeds: Sequence[int], *, deterministic: bool = True
) -> Dataset:
    """One whole episode for each seed, in their order. The agent sees raw observations."""
    parts = []
    for start in range(0, len(seeds), ENVS_AT_ONCE):
        batch = seeds[start : start + ENVS_AT_ONCE]
        with contextlib.closing(make_envs(len(batch))) as envs:
            unchanged = Normalizer(envs.spaces.obs.shape, obs=False, rewards=False, gamma=1)
            runner = Runner(envs, agent, unchanged, seeds=batch, training=not deterministic)
            rollout, _ = WholeEpisodes(runner, torch.device("cpu")).collect()
        parts.append(Dataset.from_rollout(rollout))
    return concatenate(parts)


def require_fit(expert: Expert, spaces: Spaces) -> None:
    """Refuse an environment whose options or wrappers have changed the shapes that the expert knows."""
    with contextlib.closing(GymEnvs(lambda: make_env(expert.env), 1)) as envs:
        own = envs.spaces
    for kind, wanted, found in (
        ("observations", own.obs, spaces.obs),
        ("actions", own.actions, spaces.actions),
    ):
        if wanted.shape != found.shape:
            raise CourseError(
                f"The expert of {expert.env} knows {kind} of shape {wanted.shape}, but --env-options or "
                f"--wrappers make that {found.shape}."
            )


def demonstrations(
    expert: Expert,
    episodes: int,
    *,
    seed: int = 0,
    max_episode_steps: int | None = None,
    options: Sequence[str] = (),
    wrappers: Sequence[str] = (),
) -> Dataset:
    """A dataset of `episodes` expert episodes, on seeds that no validation or evaluation uses.

    They are recorded on first use, and cached in `runs/demonstrations`. A damaged file there is made again.
    Those of an environment with `options` or `wrappers` are not cached, since a wrapper's code may change.
    """
    if episodes < 1:
        raise CourseError(f"It takes at least one demonstration, not {episodes}.")

    def make_envs(count: int) -> Envs:
        return GymEnvs(
            lambda: make_env(
                expert.env, max_episode_steps=max_episode_steps, options=options, wrappers=wrappers
            ),
            count,
        )

    seeds = training_seeds(seed, episodes, env_steps=2**61)
    record = partial(record_episodes, expert, make_envs, seeds)
    if options or wrappers:
        return uncached(record, expert, make_envs)
    return cached(record, expert, name=f"{episodes}-seed{seed}", settings=str(max_episode_steps))


def uncached(record: Callable[[], Dataset], expert: Expert, make_envs: Callable[[int], Envs]) -> Dataset:
    """What `record` makes on a changed task, whose spaces may no longer fit the expert."""
    with contextlib.closing(make_envs(1)) as envs:
        require_fit(expert, envs.spaces)
    return record()


def cached(record: Callable[[], Dataset], expert: Expert, *, name: str, settings: str) -> Dataset:
    """What `record` makes from this expert, kept in `CACHE`. `settings` is all else that the data depend on."""
    origin = f"{expert.fingerprint()} {settings} {gym.__version__}"
    digest = hashlib.sha256(origin.encode()).hexdigest()[:12]
    path = CACHE / f"{expert.name}-{name}-{digest}.safetensors"
    with contextlib.suppress(CourseError):
        return load_dataset(path)
    dataset = record()
    # If the cache is read-only, or another process is writing to it, the episodes are simply not cached.
    with contextlib.suppress(OSError, CourseError):
        CACHE.mkdir(parents=True, exist_ok=True)
        with FileLock(CACHE / ".lock", timeout=5):
            save_dataset(dataset, path)
    return dataset
