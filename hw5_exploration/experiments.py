"""The plots that the handout asks for. `run_hw5.py --report` trains what they need, and draws them."""

from matplotlib.figure import Figure

from hw5_exploration.mazes import visits_over_time
from infrastructure.commands.report import (
    RETURN,
    Claim,
    Plot,
    Runs,
    Score,
    Variant,
    average,
    final,
    gain,
    panels,
    steps_to,
)
from infrastructure.tracking.plotting import Curve

HARD = ["ppo_large", "count_large", "rnd_large"]
BONUSES = ["count", "rnd", "icm"]
OTHERS = ["count_medium_simhash", "rnd_dqn_medium"]
UNNORMALISED = Variant("ppo_mountaincar", normalize_obs=False)
NO_STEP_COST = Variant("ppo_mountaincar", env="course/MountainCarSparse-v0")
CORRIDOR = ["ppo_keycorridor", "rnd_keycorridor", "episodic_keycorridor"]
HALVES = ["randal_orchard_no_bonus", "randal_orchard_no_tasks", "randal_orchard"]
LENGTH = "episode_length"
NARROW = ["dqn_medium_narrow", "cql_medium_narrow"]
METHODS = ["cql", "awac", "iql"]
CHEETAHS = ["td3bc_halfcheetah", "iql_halfcheetah", "bc_halfcheetah_all", "bc_halfcheetah_best"]


def heat_maps(runs: Runs) -> Figure:
    return visits_over_time({name: runs.trainer(name) for name in HARD})


def watching(trial: str, start: float = 0.0, end: float = 1.0) -> Score:
    """The share of the steps that are spent at the television, between two fractions of the run."""
    return average(trial, "television_share", start=start, end=end)


def shares_from_0_to_1(figure: Figure) -> None:
    for axes in figure.axes:
        axes.set_ylim(-0.02, 1.02)


def mark_the_highest_return(figure: Figure) -> None:
    """Mark the highest possible return, 1, and give both panels the same y-axis so that overestimation shows."""
    for axes in figure.axes:
        axes.axhline(1, color="grey", linestyle=":")
    figure.axes[1].set_ylim(figure.axes[0].set_ylim(bottom=-0.05))


def steady(preset: str) -> Variant:
    return Variant(preset, data="steady")


def name_the_datasets(figure: Figure) -> None:
    for axes, data in zip(figure.axes, ["unsteady", "steady"], strict=True):
        axes.set_title(f"{axes.get_title()}, {data} data")


def before_fine_tuning(preset: str) -> Score:
    """The validation return at the last offline update."""

    def last_offline(curve: Curve) -> float:
        offline = [row for row in curve.rows if "validation_return" in row and not row["env_steps"]]
        return offline[-1]["validation_return"]

    return lambda runs: [last_offline(curve) for curve in runs.curves(preset)]


PLOTS = {
    "hard_maze": panels("Which agents find the goal?", (RETURN, HARD), ("coverage", HARD)),
    "visits": Plot("Which states does each agent visit?", HARD, heat_maps),
    "other_learners": panels("Do intrinsic rewards work with other codes and algorithms?", (RETURN, OTHERS)),
    "mountaincar": panels(
        "Does MountainCar need a bonus?",
        (LENGTH, ["ppo_mountaincar", "count_mountaincar", UNNORMALISED, NO_STEP_COST]),
        (RETURN, ["ppo_mountaincar_sparse", "count_mountaincar_sparse"]),
    ),
    "television": panels(
        "Which intrinsic reward does the noisy TV distract?",
        *(
            ("television_share", [f"{bonus}_medium{kind}" for bonus in BONUSES])
            for kind in ("", "_channels", "_snow")
        ),
        adjust=shares_from_0_to_1,
        extension=True,
    ),
    "episodic": panels(
        "Which bonus helps when each episode has a new layout?", (RETURN, CORRIDOR), extension=True
    ),
    "auxiliary": panels(
        "Do the auxiliary tasks speed learning up?",
        (RETURN, ["a2c_orchard", "a2c_orchard_gae", "unreal_orchard"]),
        extension=True,
    ),
    "randal": panels("Does RANDAL need both RND and the auxiliary tasks?", (RETURN, HALVES), extension=True),
    "overestimation": panels(
        "Does offline Q-learning overestimate its values?",
        ("predicted_q", NARROW),
        ("true_q", NARROW),
        adjust=mark_the_highest_return,
    ),
    "offline": panels(
        "Can offline RL do better than its data?",
        (RETURN, [f"{method}_medium" for method in [*METHODS, "bc"]]),
        (RETURN, ["iql_medium", "iql_medium_random"]),
        ("validation_return", [f"{method}_medium_finetune" for method in METHODS]),
    ),
    "cheetah": panels(
        "Does offline RL beat cloning the best episodes?",
        (RETURN, CHEETAHS),
        (RETURN, [steady(name) for name in CHEETAHS]),
        adjust=name_the_datasets,
        extension=True,
    ),
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS: dict[str, list[Claim]] = {
    "hard_maze": [
        Claim(
            "Counts solve the large maze, and plain PPO does not.",
            final("count_large"),
            final("ppo_large"),
            by=0.5,
        ),
        Claim(
            "RND solves the large maze, and plain PPO does not.",
            final("rnd_large"),
            final("ppo_large"),
            by=0.5,
        ),
    ],
    "visits": [
        *(
            Claim(
                f"`{name}` sees more of the maze than plain PPO.",
                average(name, "coverage", start=0.9),
                average("ppo_large", "coverage", start=0.9),
            )
            for name in HARD[1:]
        ),
        *(
            Claim(
                f"`{name}` ends by going to the goal in under 40 steps.", 40, average(name, LENGTH, start=0.9)
            )
            for name in HARD[1:]
        ),
    ],
    "other_learners": [Claim(f"`{name}` learns the medium maze.", final(name), 0.8) for name in OTHERS],
    "mountaincar": [
        Claim(
            "With a cost for each step, the bonus makes little difference.",
            average("count_mountaincar"),
            average("ppo_mountaincar"),
            within=20,
        ),
        Claim(
            "PPO's episodes are longer without observation normalisation.",
            average(UNNORMALISED, LENGTH),
            average("ppo_mountaincar", LENGTH),
            by=15,
        ),
        Claim(
            "PPO's episodes are longer without the cost for each step.",
            average(NO_STEP_COST, LENGTH),
            average("ppo_mountaincar", LENGTH),
            by=15,
        ),
        Claim(
            "With a sparse reward, the bonus gets the car to the flag far sooner.",
            average("count_mountaincar_sparse"),
            average("ppo_mountaincar_sparse"),
            by=0.3,
            seeds=10,
        ),
    ],
    "television": [
        *(
            Claim(
                f"The channels distract `{name}` at first.",
                watching(f"{name}_channels", 0.1, 0.3),
                watching(name, 0.1, 0.3),
            )
            for name in ("count_medium", "rnd_medium")
        ),
        *(
            Claim(f"`{name}` tires of the channels.", watching(name, 0.1, 0.3), watching(name, 0.9))
            for name in ("count_medium_channels", "rnd_medium_channels")
        ),
        Claim(
            "RND leaves the channels before counts do.",
            watching("count_medium_channels", 0.3, 0.5),
            watching("rnd_medium_channels", 0.3, 0.5),
        ),
        Claim("Snow traps counts to the end.", watching("count_medium_snow", 0.5), 0.85),
        Claim(
            "Snow holds RND for longer than the channels do.",
            watching("rnd_medium_snow"),
            watching("rnd_medium_channels"),
        ),
        Claim(
            "Snow holds ICM less than it holds counts.",
            watching("count_medium_snow"),
            watching("icm_medium_snow"),
            by=0.3,
        ),
        Claim(
            "Snow holds ICM less than it holds RND.", watching("rnd_medium_snow"), watching("icm_medium_snow")
        ),
    ],
    "episodic": [
        Claim(
            "The episodic bonus solves KeyCorridor, and plain PPO does not.",
            final("episodic_keycorridor"),
            final("ppo_keycorridor"),
            by=0.4,
            seeds=3,
        ),
        Claim(
            "The episodic bonus solves KeyCorridor, and RND does not.",
            final("episodic_keycorridor"),
            final("rnd_keycorridor"),
            by=0.4,
            seeds=3,
        ),
    ],
    "auxiliary": [
        Claim(
            "UNREAL learns sooner than n-step A2C.", average("unreal_orchard"), average("a2c_orchard"), by=0.1
        ),
        Claim("A lower λ also makes A2C learn sooner.", average("a2c_orchard_gae"), average("a2c_orchard")),
        Claim(
            "The lower λ gains most of what UNREAL does.",
            gain(average("a2c_orchard_gae"), average("a2c_orchard")),
            gain(average("unreal_orchard"), average("a2c_orchard_gae")),
        ),
    ],
    "randal": [
        Claim(
            "RANDAL ends higher than it does without its bonus.",
            final("randal_orchard"),
            final("randal_orchard_no_bonus"),
            by=0.2,
        ),
        Claim(
            "RANDAL ends higher than RND alone, at the best settings found for that.",
            final("randal_orchard"),
            final("randal_orchard_no_tasks"),
            by=0.2,
        ),
    ],
    "overestimation": [
        Claim(
            "Offline DQN predicts far more than its policy earns.",
            average("dqn_medium_narrow", "predicted_q", start=0.9),
            average("dqn_medium_narrow", "true_q", start=0.9),
            by=0.3,
        ),
        Claim(
            "CQL's prediction ends near what its policy earns.",
            average("cql_medium_narrow", "q_error", start=1),
            0,
            within=0.1,
        ),
        Claim("CQL's policy beats DQN's.", final("cql_medium_narrow"), final("dqn_medium_narrow"), by=0.5),
    ],
    "offline": [
        *(
            Claim(f"{name.upper()} beats cloning.", final(f"{name}_medium"), final("bc_medium"), by=0.5)
            for name in METHODS
        ),
        *(
            Claim(
                f"{later.upper()} needs more updates than {sooner.upper()} to reach the goal.",
                steps_to(f"{later}_medium", 0.95),
                steps_to(f"{sooner}_medium", 0.95, must_reach=True),
                seeds=10,
            )
            for sooner, later in [("awac", "cql"), ("cql", "iql")]
        ),
        Claim("IQL learns nothing from the random data.", final("iql_medium_random"), 0, within=0.05),
        *(
            Claim(
                f"Fine-tuning improves on {name.upper()}'s offline policy.",
                average(f"{name}_medium_finetune", "validation_return", start=1),
                before_fine_tuning(f"{name}_medium_finetune"),
                seeds=10,
            )
            for name in METHODS
        ),
    ],
    "cheetah": [
        *(
            Claim(f"On unsteady data, {name} beats {baseline}.", final(method), final(cloning), by=500)
            for name, method in [("TD3+BC", "td3bc_halfcheetah"), ("IQL", "iql_halfcheetah")]
            for baseline, cloning in [
                ("cloning", "bc_halfcheetah_all"),
                ("filtered cloning", "bc_halfcheetah_best"),
            ]
        ),
        Claim("On unsteady data, IQL beats TD3+BC.", final("iql_halfcheetah"), final("td3bc_halfcheetah")),
        *(
            Claim(
                f"On steady data, filtered cloning beats {name}.",
                final(steady("bc_halfcheetah_best")),
                final(steady(other)),
                by=500,
            )
            for name, other in zip(["TD3+BC", "IQL", "plain cloning"], CHEETAHS, strict=False)
        ),
    ],
}
