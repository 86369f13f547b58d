"""Homework 7's experiments. A variant is its plain preset with one thing changed."""

from dataclasses import replace
from typing import Any

from hw7_multi_agent import challenge
from hw7_multi_agent.agents.ic3net_agent import IC3NetConfig
from hw7_multi_agent.agents.maddpg_agent import MADDPGConfig
from hw7_multi_agent.agents.matd3_agent import MATD3Config
from hw7_multi_agent.agents.vpg_agent import VPGConfig
from infrastructure.config import Config

Settings = dict[str, Any]

# Returns depend so much on the initial state that a mean over 20 evaluation episodes would be too noisy.
TEAM: Settings = {"share_weights": True, "lr_schedule": "linear", "eval_episodes": 200}
EXITS: Settings = {**TEAM, "env": "course/Exits-v0", "hidden": (32,)}
REPLAY: Settings = {"num_envs": 32, "warm_up_steps": 2000, "tau": 0.1}
ROUNDS: Settings = {"rollout_steps": 5, "updates_per_round": 4, "batch_size": 256}
# A step costs far less than an update, so the presets with these settings run many environments. A small replay
# buffer keeps the others' stored actions close to their present policies.
MANY_ENVS: Settings = {
    **TEAM,
    **ROUNDS,
    "warm_up_steps": 3200,
    "tau": 0.2,
    "lr": 1e-2,
    "activation": "silu",
    "eval_episodes": 500,
}
SPREAD: Settings = {"env": "course/Spread-v0", "share_critics": True}
PAIR: Settings = {**SPREAD, "env_options": ("N=2",)}
GLIMPSE: Settings = {
    **TEAM,
    **REPLAY,
    "env": "course/Exits-v0",
    "env_options": ("N=2", "told=True", "glimpse=True"),
    "share_critics": True,
    "total_steps": 20_000,
    "rollout_steps": 2,
    "updates_per_round": 2,
    "tau": 0.2,
    "lr": 1e-2,
    "eval_episodes": 500,
}

# No preset uses these two. They are kept for code that imports them.
MADDPG: Settings = {**TEAM, **REPLAY, **ROUNDS}
LONGER: Settings = {"total_steps": 56_000}

vpg_exits = VPGConfig(
    about="The policy gradient with no messages",
    **EXITS,
    total_steps=75_000,
    num_envs=64,
    gamma=0.5,
    lr=5e-3,
    entropy_coef=0.1,
)
maddpg_speaker = MADDPGConfig(
    about="MADDPG: a speaker with three words, and a listener",
    **MANY_ENVS,
    num_envs=128,
    buffer_size=20_000,
    gamma=0.9,
    temperature=2.0,
    logit_penalty=2e-3,
    env="course/Speaker-v0",
    target_return=-12,
    total_steps=280_000,
)
sarnet_exits_matd3 = MATD3Config(
    about="SARNet, trained by MATD3",
    **EXITS,
    **REPLAY,
    gamma=0.3,
    lr=1e-2,
    target_return=2.7,
    channel="sarnet",
    total_steps=50_000,
    rollout_steps=2,
    updates_per_round=1,
    batch_size=64,
)

TALK: Settings = {**TEAM, "hidden": (32,), "num_envs": 32}
# With a smaller entropy bonus, the cars stop braking before any message has come to mean anything.
JUNCTION: Settings = {
    **TALK,
    "env": "course/Junction-v0",
    "total_steps": 160_000,
    "gamma": 0.5,
    "lr": 1e-2,
    "entropy_coef": 0.2,
}
NAVIGATION: Settings = {
    **TALK,
    "env": "course/Navigation-v0",
    "total_steps": 100_000,
    "gamma": 0.75,
    "lr": 2e-2,
    "entropy_coef": 0.05,
}
COMMNET: Settings = {"channel": "commnet", "message_feedback": True}
TARMAC: Settings = {"channel": "tarmac", "message_feedback": True}


def five_teams(task: str, place: str, settings: Settings, *, target: float) -> dict[str, VPGConfig]:
    """One task, learned by the policy gradient with no messages and with each kind of communication."""
    talking: Settings = {**settings, "target_return": target}
    return {
        f"vpg_{task}": VPGConfig(about=f"Extension: no messages, {place}", **settings),
        f"commnet_{task}": VPGConfig(about=f"Extension: CommNet, {place}", **talking | COMMNET),
        f"ic3net_{task}": IC3NetConfig(about=f"Extension: IC3Net, {place}", **talking | COMMNET),
        f"tarmac_{task}": VPGConfig(about=f"Extension: TarMAC, {place}", **talking | TARMAC),
        f"sarnet_{task}": VPGConfig(about=f"Extension: SARNet, {place}", **talking, channel="sarnet"),
    }


junction = five_teams("junction", "at a traffic junction", JUNCTION, target=-2)
junction["ic3net_junction"] = replace(junction["ic3net_junction"], entropy_coef=0.3)
# At the others' learning rate, SARNet learns the task and then often forgets it.
junction["sarnet_junction"] = replace(junction["sarnet_junction"], lr=5e-3, total_steps=240_000)

PRESETS: dict[str, Config] = {
    "vpg_exits_told": replace(
        vpg_exits,
        about="The policy gradient, when each agent is told its own exit",
        target_return=2.7,
        env_options=("told=True",),
        total_steps=20_000,
    ),
    "vpg_exits": vpg_exits,
    "maddpg_spread2": MADDPGConfig(
        about="MADDPG: two agents cover two landmarks",
        **MANY_ENVS | PAIR,
        num_envs=128,
        gamma=0.85,
        buffer_size=50_000,
        target_return=-8.8,
        total_steps=160_000,
    ),
    "maddpg_spread": MADDPGConfig(
        about="Extension: MADDPG with three agents and three landmarks, as in mpe2",
        **MANY_ENVS | SPREAD,
        num_envs=256,
        gamma=0.85,
        buffer_size=50_000,
        target_return=-11.3,
        total_steps=1_600_000,
    ),
    "maddpg_speaker": maddpg_speaker,
    "maddpg_speaker_independent": replace(
        maddpg_speaker,
        about="Independent critics, which see only their own agent",
        target_return=None,
        centralised=False,
    ),
    "maddpg_tag": MADDPGConfig(
        about="Two teams: three predators chase a prey, which learns too",
        **Settings(MANY_ENVS, lr=6e-3),
        num_envs=128,
        buffer_size=50_000,
        gamma=0.9,
        temperature=2.0,
        share_critics=True,
        env="course/Tag-v0",
        target_return=10,
        total_steps=320_000,
        stop_at_return=22,  # The lead passes back and forth between the teams, so stop when the predators have it.
    ),
    "maddpg_exits_glimpse": MADDPGConfig(
        about="MADDPG, when each agent sees its exit only at the first step",
        **GLIMPSE,
        activation="silu",
        gamma=0.3,
        logit_penalty=1e-2,
    ),
    "matd3_exits_glimpse": MATD3Config(
        about="MATD3, when each agent sees its exit only at the first step",
        **GLIMPSE,
        hidden=(32,),
        gamma=0.5,
        batch_size=64,
        target_return=2.8,
    ),
    "matd3_spread2": MATD3Config(
        about="Extension: MATD3 on two landmarks, where nothing needs recurrence",
        **TEAM | PAIR,
        num_envs=64,
        warm_up_steps=2000,
        tau=0.3,
        gamma=0.8,
        target_return=-8.8,
        total_steps=240_000,
        buffer_size=30_000,
        hidden=(48,),
        lr=6e-3,
        temperature=2.0,
        rollout_steps=2,
        updates_per_round=2,
        batch_size=64,
    ),
    "matd3_exits_told_priority": replace(
        sarnet_exits_matd3,
        about="Extension: MATD3 with prioritised replay of sequences",
        env_options=("told=True",),
        channel="none",
        total_steps=14_000,
        priority_alpha=0.6,
    ),
    "sarnet_exits": replace(
        vpg_exits, about="SARNet, trained by the policy gradient", target_return=2.7, channel="sarnet"
    ),
    "sarnet_exits_matd3": sarnet_exits_matd3,
    "commnet_exits": replace(vpg_exits, about="CommNet: the mean of the others' messages", **COMMNET),
    "tarmac_exits": replace(
        vpg_exits,
        about="TarMAC: dot-product attention",
        **TARMAC,
        target_return=2.7,
        lr=1.5e-2,
        entropy_coef=0.3,
    ),
    **junction,
    **five_teams("navigation", "in navigation with six agents", NAVIGATION, target=-26.5),
    challenge.CHALLENGE.preset: challenge.PRESET,
}
