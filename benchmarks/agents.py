"""Time homework 7's code for teams of several sizes, in CPU milliseconds on one thread.

On Spread an observation grows with the team, so a centralised critic's input grows with its square. The last
column is for comparison: one step of SARNet's attention and memory, written as a loop over pairs.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from hw7_multi_agent.agents.maddpg_agent import MADDPGConfig
from hw7_multi_agent.agents.matd3_agent import MATD3Config
from hw7_multi_agent.agents.vpg_agent import VPGConfig
from hw7_multi_agent.policies.encoder import Thoughts
from hw7_multi_agent.policies.sarnet import SARNet
from infrastructure.collectors import WholeEpisodes
from infrastructure.rl_trainer import Trainer

BATCH, SECONDS = 32, 0.3
SETTINGS: dict[str, Any] = {"num_envs": BATCH, "hidden": (32,), "share_weights": True, "total_steps": 160}
COLUMNS = (
    "Agents | Environment step | SARNet acts | VPG update | MADDPG update | MATD3 update | Channel | By pairs"
)


def milliseconds(work: Callable[[], object]) -> float:
    work()
    start, calls = time.process_time(), 0
    while calls % 2 or time.process_time() - start < SECONDS:  # MATD3's updates come in pairs.
        work()
        calls += 1
    return 1000 * (time.process_time() - start) / calls


def by_pairs(channel: SARNet, thoughts: Thoughts, memory: torch.Tensor) -> torch.Tensor:
    queries, keys, values = (each.unbind(1) for each in thoughts[2:])
    rows = []
    for query, own in zip(queries, memory.unbind(1), strict=True):
        scores = torch.stack([(query * key) @ channel.weights[0] for key in keys]) / query.shape[1] ** 0.5
        terms = torch.stack([channel.relate(own * value) + value for value in values])
        rows.append(channel.write((scores.softmax(dim=0)[..., None] * terms).sum(dim=0)))
    return torch.stack(rows, dim=1)


def timings(agents: int) -> list[float]:
    settings: dict[str, Any] = {**SETTINGS, "env_options": (f"N={agents}",)}
    trainer = Trainer(VPGConfig(**settings, channel="sarnet"))
    agent: Any = trainer.agent
    rollout, _ = WholeEpisodes(trainer.make_runner(), trainer.device).collect()
    obs, state = rollout.obs[1], {name: value[1] for name, value in rollout.state.items()}
    with torch.no_grad():
        times = [milliseconds(partial(trainer.envs.step, rollout.actions[0].numpy()))]
        times.append(milliseconds(partial(agent.act, obs.numpy(), state)))
    times.append(milliseconds(partial(agent.update, rollout)))

    for config in (MADDPGConfig(**settings), MATD3Config(**settings, channel="sarnet")):
        replaying = Trainer(replace(config, rollout_steps=5))
        replaying.measuring = False
        replaying.train()  # It only fills the buffer.
        assert replaying.store is not None
        times.append(milliseconds(partial(replaying.agent.update, replaying.store.sample(BATCH))))

    with torch.no_grad():
        channel, thoughts = agent.actor.channel, agent.actor.encoder(obs, state["hidden"], state["cell"])
        batched = partial(channel, thoughts, state["memory"], agent.actor.hears(obs))
        looped = partial(by_pairs, channel, thoughts, state["memory"])
        torch.testing.assert_close(batched(), looped(), atol=1e-4, rtol=1e-3)
        return [*times, milliseconds(batched), milliseconds(looped)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, nargs="+", default=[3, 10, 30])
    torch.set_num_threads(1)
    counts = parser.parse_args().agents
    print(f"| {COLUMNS} |\n" + "|---" * 8 + "|")
    for agents in counts:
        print(f"| {agents} | {' | '.join(f'{ms:.3g}' for ms in timings(agents))} |", flush=True)


if __name__ == "__main__":
    main()
