"""The experiments of homework 5's extensions: ICM, the noisy television, the episodic bonus, UNREAL and RANDAL."""

from dataclasses import replace

from hw5_exploration.agents.curious import CuriousPPOConfig
from hw5_exploration.agents.two_headed import TwoHeadedConfig
from hw5_exploration.agents.unreal import RandalConfig, UnrealConfig, UnrealLSTMConfig
from hw5_exploration.settings import COUNT, MAZE, MEDIUM, PPO, RND, Settings, without_target
from infrastructure.config import Config

ICM: Settings = PPO | {"bonus": "icm", "bonus_coef": 0.03, "bonus_updates": 8}
# For each intrinsic reward: its name, its settings, and the steps it needs to learn the maze with the TV off.
BONUSES = {"count": ("counts", COUNT, 100_000), "rnd": ("RND", RND, 100_000), "icm": ("ICM", ICM, 200_000)}
SHOWS = {"channels": "four channels", "snow": "snow (random noise)"}
RACE = 80_000  # No preset uses this. It is kept for code that imports it.

NAMES = {"reward": "reward prediction", "replay": "value replay", "pixel": "pixel control"}
NO_TASKS: Settings = {f"{task}_coef": 0.0 for task in NAMES}
# A2C's own gradient is tiny while rewards are rare, so larger auxiliary weights would dominate the encoder's updates.
TASKS: Settings = {"reward_coef": 0.002, "replay_coef": 1.0, "pixel_coef": 0.03}
A2C: Settings = MAZE | {
    "env": "course/RoomsSmallPixels-v0",
    "total_steps": 80_000,
    "num_envs": 32,
    "rollout_steps": 10,
    "gamma": 0.95,
    "lam": 1.0,
    "lr": 2e-3,
    "lr_schedule": "constant",
    "entropy_coef": 0.01,
    "max_grad_norm": None,
}

episodic_keycorridor = replace(
    CuriousPPOConfig(**PPO),
    about="Extension: PPO with an episodic bonus, in MiniGrid's KeyCorridor",
    env="MiniGrid-KeyCorridorS3R2-v0",
    wrappers=("infrastructure.envs.standard:OneHotVector",),
    target_return=0.85,
    total_steps=550_000,
    epochs=3,
    lr=2e-3,
    entropy_coef=0.03,  # With less, the policy can settle for collecting new views.
    minibatch_size=512,
    bonus="episodic",
    bonus_coef=0.005,
)
unreal_small = UnrealConfig(
    about="Extension: UNREAL, which is A2C from pixels with three auxiliary tasks", **A2C, **TASKS
)
unreal_orchard = replace(
    unreal_small,
    about="Extension: UNREAL in the orchard, whose picture is hard to read",
    env="course/Orchard-v0",
    target_return=0.5,
    total_steps=160_000,
    eval_episodes=400,
    reward_coef=0.1,
    reward_batch=64,
    replay_size=4096,
)
a2c_orchard = without_target(
    unreal_orchard, "Extension: A2C in the orchard, with no auxiliary task", **NO_TASKS
)
randal_medium = replace(
    RandalConfig(**RND),
    about="Extension: RANDAL, which is PPO with RND and UNREAL's auxiliary tasks",
    env="course/RoomsMediumPixels-v0",
    total_steps=160_000,
    lr=3e-3,
    minibatch_size=512,
    epochs=2,
    replay_batch=8,
)
randal_orchard = replace(
    randal_medium,
    about="Extension: RANDAL in an orchard that lies at the end of a forking path",
    env="course/OrchardFar-v0",
    target_return=0.4,
    total_steps=280_000,
    eval_episodes=400,
    gamma=0.95,
    lam=0.6,
    lr_schedule="constant",
    entropy_coef=0.01,
    bonus_coef=0.3,
    reward_coef=1.0,
    replay_coef=0.3,
    pixel_coef=0.01,
    reward_batch=256,
    replay_batch=2,
    replay_size=2048,
)


def television_presets() -> dict[str, Config]:
    presets: dict[str, Config] = {}
    for key, (name, settings, steps) in BONUSES.items():
        about = f"Extension: {name}, with the noisy TV"
        presets[f"{key}_medium"] = off = TwoHeadedConfig(
            about=f"{about} off", **settings, env=MEDIUM, total_steps=steps
        )
        for show, shown in SHOWS.items():
            env = f"course/RoomsMedium{show.title()}-v0"
            presets[f"{key}_medium_{show}"] = without_target(
                off, f"{about} showing {shown}", env=env, total_steps=100_000
            )
    return presets


def with_only(task: str) -> Config:
    weights: Settings = NO_TASKS | {f"{task}_coef": TASKS[f"{task}_coef"]}
    return replace(unreal_small, about=f"Extension: UNREAL with {NAMES[task]} alone", **weights)


def with_ablations(name: str, randal: Config) -> dict[str, Config]:
    about = "Extension: RANDAL without the"
    return {
        name: randal,
        f"{name}_no_tasks": without_target(randal, f"{about} auxiliary tasks", **NO_TASKS),
        f"{name}_no_bonus": without_target(randal, f"{about} intrinsic reward", bonus_coef=0),
    }


EXTENSION_PRESETS: dict[str, Config] = {
    **television_presets(),
    "episodic_keycorridor": episodic_keycorridor,
    "ppo_keycorridor": without_target(
        episodic_keycorridor, "Extension: PPO in KeyCorridor, with no bonus", bonus="none"
    ),
    "rnd_keycorridor": without_target(
        episodic_keycorridor, "Extension: PPO with RND, in KeyCorridor", bonus="rnd"
    ),
    "unreal_orchard": unreal_orchard,
    "a2c_orchard": a2c_orchard,
    "a2c_orchard_gae": without_target(
        a2c_orchard, "Extension: A2C in the orchard, with GAE at λ = 0.5", lam=0.5
    ),
    "unreal_small": unreal_small,
    "unreal_lstm_small": replace(
        UnrealLSTMConfig(**A2C, **TASKS), about="Extension: UNREAL with an LSTM", total_steps=160_000
    ),
    "unreal_small_none": replace(unreal_small, about="Extension: A2C with no auxiliary task", **NO_TASKS),
    **{f"unreal_small_{task}": with_only(task) for task in NAMES},
    **with_ablations("randal_orchard", randal_orchard),
    **with_ablations("randal_medium", randal_medium),
}
