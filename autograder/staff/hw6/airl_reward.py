"""hw6.airl_reward"""

from autograder.staff.hw6.shared import ONE_STEP, by_hand
from autograder.staff.variants import Mistake

LOG_PI = "self.policy.log_prob(steps.obs, steps.actions)"
REFUND, G = f" + self.policy.alpha * {LOG_PI}", "return self.g(steps.obs)"

MISTAKES = [
    Mistake(
        "entropy-counted-twice",
        "the logit is paid as it is, so SAC adds its entropy a second time.",
        {REFUND: ""},
    ),
    Mistake(
        "entropy-counted-three-times",
        "α log π is subtracted, which adds the bonus once more.",
        {" + self.policy": " - self.policy"},
    ),
    Mistake(
        "entropy-always-removed",
        "all of log π is taken back, whatever α is. PPO would then get no entropy at all.",
        {"self.policy.alpha * ": ""},
    ),
    Mistake(
        "wrong-share-removed",
        "the share 1 − α is taken back, but SAC adds the share α.",
        {"self.policy.alpha": "(1 - self.policy.alpha)"},
    ),
    Mistake(
        "temperature-scales-the-logit",
        "α multiplies the logit too.",
        {"self.logits(steps)": "self.policy.alpha * self.logits(steps)"},
    ),
    Mistake(
        "entropy-at-next-state",
        "log π is taken at s′, but the action was chosen at s.",
        {"log_prob(steps.obs": "log_prob(steps.next_obs"},
    ),
    Mistake(
        "entropy-averaged-over-batch",
        "one average log π serves every step. Each has its own.",
        {LOG_PI: f"{LOG_PI}.mean()"},
    ),
    Mistake("entropy-removed-from-g", "entropy is taken out of g, which holds none.", {G: G + REFUND}),
    Mistake(
        "state-reward-is-shaped",
        "the state form holds more than g: it is shaped by h, or is the logit form.",
        {G: f"return self.logits(steps) + {LOG_PI}"},
        {G: "pass"},
    ),
    Mistake("reward-at-next-state", "g is taken at s′, and not at s.", {"g(steps.obs)": "g(steps.next_obs)"}),
    Mistake(
        "scaling-skipped",
        "the network is called directly, so it misses the scaling that g applies.",
        {"self.g(": "self.net("},
    ),
    Mistake("forms-swapped", "the two forms have each other's formula.", {"==": "!="}),
]

ALTERNATIVES = {
    "with no gradient": {
        G: f"{G}.detach()",
        f"self.logits(steps){REFUND}": f"(self.logits(steps){REFUND}).detach()",
    },
    "only the share of log π that is left": f"""\
reward = self.g(steps.obs)
if self.form != "logit":
    return reward
left = (1 - self.policy.alpha) * {LOG_PI}
before, after = self.h(steps.obs), self.h(steps.next_obs)
return airl_logits(reward, before, after, left, terminated=steps.terminated, gamma=self.gamma)""",
}


def test_with_sacs_own_bonus_the_learner_gets_just_the_logit() -> None:
    for alpha in (0, 0.25, 1, 2):
        assert (by_hand(alpha=alpha).rewards(ONE_STEP) - alpha * -4).tolist() == [9]


def test_the_state_form_is_g_alone() -> None:
    assert by_hand(form="state", alpha=1).rewards(ONE_STEP).tolist() == [2]
