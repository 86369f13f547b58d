"""The plots that the handout asks for. `run_hw3.py --report` trains what they need, and draws them."""

import numpy as np
from matplotlib.figure import Figure

from hw3_q_actor_critic.pqn_experiments import PQN_CLAIMS, PQN_PLOT
from infrastructure.commands.report import RETURN, Claim, Runs, Variant, average, final, panels, steps_to

TARGET = ["dqn_cartpole_unstopped", "dqn_cartpole_no_target"]
N_STEP = ["nstep_dqn_rooms", "nstep_dqn_rooms_n1", "nstep_dqn_rooms_n60"]
LOW_DISCOUNT = Variant("nstep_dqn_rooms", n_step=1, gamma=0.85)
SAC = ["sac_pendulum", "sac_pendulum_hot"]
LEARNED = ["sac_pendulum_hot", "sac_pendulum_auto"]
TD3 = ["td3_pendulum", "td3_pendulum_one_critic", "td3_pendulum_ddpg"]
PUCKS = ["td3_pucks", "td3_pucks_ddpg"]


def show_millions(figure: Figure) -> None:
    figure.axes[1].set_yscale("symlog", linthresh=100)
    figure.axes[1].set_ylim(bottom=-100)


def hide_first_errors(figure: Figure) -> None:
    """The first errors are far larger than the rest, and would hide the gap between the curves."""
    figure.axes[1].set_ylim(-60, 60)


def show_second_half(figure: Figure) -> None:
    figure.axes[0].set_ylim(-8, -2)
    figure.axes[1].set_ylim(-2, 8)


def largest_falls(runs: Runs) -> list[float]:
    """For each run of DQN without early stopping, the furthest that its return falls below its best so far."""
    returns = (np.array(curve.points(RETURN))[:, 1] for curve in runs.curves("dqn_cartpole_unstopped"))
    return [float(np.max(np.maximum.accumulate(own) - own)) for own in returns]


PLOTS = {
    "target_network": panels(
        "Does the target network matter?", (RETURN, TARGET), ("q_error", TARGET), adjust=show_millions
    ),
    "overestimation": panels(
        "Does DQN overestimate?",
        ("predicted_q", ["dqn_casino", "double_dqn_casino"]),
        ("q_error", ["dqn_cartpole_unstopped", "double_dqn_cartpole_unstopped"]),
    ),
    "n_step": panels(
        "How does n affect n-step returns?",
        (RETURN, N_STEP),
        (RETURN, [N_STEP[0], LOW_DISCOUNT]),
        extension=True,
    ),
    "actor_critic": panels("Does the plain actor-critic learn?", (RETURN, ["ac_cartpole"])),
    "temperature": panels("What does the temperature do?", (RETURN, SAC), ("entropy", SAC)),
    "learned_temperature": panels(
        "Can the temperature be learned?", (RETURN, LEARNED), ("entropy", LEARNED), extension=True
    ),
    "critics": panels(
        "One critic or two?", (RETURN, TD3), ("q_error", TD3), adjust=hide_first_errors, extension=True
    ),
    "ddpg": panels(
        "When does overestimation cost return?",
        ("true_q", PUCKS),
        ("q_error", PUCKS),
        adjust=show_second_half,
        extension=True,
    ),
    "pqn": PQN_PLOT,
}

# What the plots show, which is tested on fresh seeds. Make your own predictions before you read on.
CLAIMS: dict[str, list[Claim]] = {
    "target_network": [
        Claim("With a target network DQN earns far more.", average(TARGET[0]), average(TARGET[1]), by=100),
        Claim(
            "Without one its Q-values diverge.", average("dqn_cartpole_no_target", "q_error", start=0.5), 1e5
        ),
        Claim("Even with one, DQN forgets much of what it has learned.", largest_falls, 100),
    ],
    "overestimation": [
        Claim(
            "In the casino DQN overestimates more than double DQN.",
            average("dqn_casino", "predicted_q", start=0.25),
            average("double_dqn_casino", "predicted_q", start=0.25),
        ),
        Claim(
            "Double DQN still overestimates there.",
            average("double_dqn_casino", "predicted_q", start=0.25),
            0.5,
        ),
        Claim(
            "On CartPole, too, double DQN overestimates.",
            average("double_dqn_cartpole_unstopped", "q_error", start=0.5),
            10,
            seeds=10,
        ),
        Claim(
            "On CartPole the two overestimate about equally.",
            average("dqn_cartpole_unstopped", "q_error", start=0.5),
            average("double_dqn_cartpole_unstopped", "q_error", start=0.5),
            within=20,
            seeds=10,
        ),
    ],
    "n_step": [
        Claim(
            "At the same discount, n = 5 learns sooner than n = 1.",
            average("nstep_dqn_rooms"),
            average("nstep_dqn_rooms_n1"),
            seeds=10,
        ),
        Claim(
            "With n = 60 the final policy is worse than with n = 5.",
            final("nstep_dqn_rooms"),
            final("nstep_dqn_rooms_n60"),
            seeds=10,
        ),
        Claim(
            "With a lower discount, n = 1 learns about as soon as n = 5.",
            average("nstep_dqn_rooms"),
            average(LOW_DISCOUNT),
            within=0.1,
            seeds=10,
        ),
    ],
    "actor_critic": [
        Claim(
            "The actor-critic solves CartPole within 25,000 steps.",
            25_000,
            steps_to("ac_cartpole", 475, must_reach=True),
        ),
        Claim("It then keeps its return.", average("ac_cartpole", start=0.25), 475),
    ],
    "temperature": [
        Claim("At α = 5 the policy stays nearly uniform.", average("sac_pendulum_hot", "entropy"), 1.0),
        Claim("At α = 0.1 the return rises sooner.", average(SAC[0]), average(SAC[1])),
        Claim("At α = 0.1 the final policy is better.", final(SAC[0]), final(SAC[1])),
        Claim(
            "At α = 0.1 the entropy drifts up after its first drop.",
            average("sac_pendulum", "entropy", start=0.8),
            average("sac_pendulum", "entropy", start=0.2, end=0.4),
        ),
    ],
    "learned_temperature": [
        Claim(
            "A learned temperature recovers from a start at 5.",
            average("sac_pendulum_auto"),
            average("sac_pendulum_hot"),
        ),
        Claim(
            "It holds the entropy near its target.",
            average("sac_pendulum_auto", "entropy", start=0.5),
            -1 + np.log(2),
            within=0.2,
        ),
    ],
    "critics": [
        Claim("Twin critics underestimate.", 0, average("td3_pendulum", "q_error", start=0.8)),
        Claim(
            "One critic's values end higher than those of two.",
            average("td3_pendulum_one_critic", "q_error", start=0.8),
            average("td3_pendulum", "q_error", start=0.8),
        ),
        Claim("DDPG overestimates.", average("td3_pendulum_ddpg", "q_error", start=0.8), 0),
        Claim(
            "On Pendulum TD3 and DDPG end alike.",
            final("td3_pendulum"),
            final("td3_pendulum_ddpg"),
            within=30,
        ),
    ],
    "ddpg": [
        Claim(
            "With 16 action dimensions, DDPG overestimates more than TD3.",
            average("td3_pucks_ddpg", "q_error", start=0.5),
            average("td3_pucks", "q_error", start=0.5),
            seeds=10,
        ),
        Claim("There TD3's final policy is better than DDPG's.", final(PUCKS[0]), final(PUCKS[1]), seeds=10),
    ],
    "pqn": PQN_CLAIMS,
}
