"""The trace of a failed exercise: what it says with no list of mistakes, and what it must not say."""

import dataclasses
import json
import re
import textwrap

import pytest

from autograder.engine import examine
from autograder.staff import traces as recording
from autograder.staff.variants import edited_files, edited_text, staff_file
from autograder.tracing import stored, telling
from autograder.tracing.stored import read_traces, trace_path
from autograder.updating.news import alike
from tests.solved import BLOCKS, REFERENCES

TRACED = [name for name in REFERENCES if trace_path(name).exists()]
STEP = "self.optimizer.step()"
CLIPPED = {STEP: f"torch.nn.utils.clip_grad_norm_(self.parameters(), 0.1); {STEP}"}
NO_MASK = {"~batch.terminated * ": ""}


def check(worker, name, edit):
    return examine(REFERENCES[name], worker, edited=edited_files(BLOCKS[name], edit))


def test_a_trace_is_the_same_with_torchs_categorical_as_with_ours(worker):
    block = BLOCKS["hw2.log_prob"]
    with_torchs = block.source.replace("infrastructure.distributions import", "torch.distributions import")
    assert with_torchs != block.source
    ours, torchs = (
        worker.trace(block.id, block.file, [1], edited={block.file: source})[1]
        for source in (block.source, with_torchs)
    )
    assert ours.calls == torchs.calls


@pytest.fixture
def unlisted(worker, monkeypatch):
    """Checks an answer with every known mistake taken away."""
    monkeypatch.setattr(telling, "read_traces", lambda n: dataclasses.replace(read_traces(n), signatures=[]))

    def run(name, edit):
        reference = dataclasses.replace(REFERENCES[name], mistakes=[])
        return examine(reference, worker, edited=edited_files(BLOCKS[name], edit))

    return run


def line_of(verdict, name, edit):
    return edited_files(BLOCKS[name], edit)[BLOCKS[name].file].splitlines()[verdict.line - 1]


@pytest.mark.parametrize(
    ("name", "edit", "words", "line"),
    [
        (
            "hw2.ppo_update",
            {"(advantages + values).flatten()": "normalize_advantages(advantages.flatten()) + values.flatten()"},
            "wrong `targets`. Yours are the advantages from `normalize_advantages` plus the values",
            "critic_loss =",
        ),
        ("hw2.a2c_update", {"config.lam": "0.9"}, "`gae` gets lam = 0.9, and should get 0.6", "gae("),
        ("hw2.a2c_update", {"- config.entropy": "+ config.entropy"}, "entropy term has the wrong sign", "backward"),
        ("hw2.a2c_update", {" - config.entropy_coef * entropy": ""}, "entropy term is missing", "backward"),
        ("hw5.icm_update", {"self(steps).mean()": "self(steps).sum()"}, "a sum stood for a mean", "forward_loss ="),
        (
            "hw5.iql_update",
            {"torch.no_grad()": "torch.enable_grad()", "value_loss(": "torch.nn.functional.mse_loss("},
            "leaks into `self.v_net`",
            "targets =",
        ),
        ("hw5.iql_update", NO_MASK, "`batch.terminated`", "q_loss ="),
        ("hw3.td3_update", {") - targets)": ")[..., None] - targets)"}, "broadcast", "- targets"),
        ("hw5.iql_update", CLIPPED, "clipped", "step()"),
        ("hw5.iql_update", {STEP: f"{STEP}; {STEP}"}, "takes 2 steps in one call, and should take 1", "step()"),
        ("hw5.iql_update", {"self.optimizer.zero_grad()": "pass"}, "not cleared", "step()"),
        ("hw5.iql_update", {"tau=config.tau": "tau=1 - config.tau"}, "τ and 1 − τ are swapped", "polyak"),
        ("hw3.td3_update", {"policy_delay == 0": "policy_delay >= 0"}, "at the wrong times", "step()"),
        ("hw3.dqn_update", {"errors(q - targets)": "errors((q - targets) ** 2)"}, "squared", "report_errors"),
    ],
)  # fmt: skip
def test_one_fault_is_told_at_its_line_with_no_list(unlisted, name, edit, words, line):
    verdict = unlisted(name, edit)
    assert (verdict.status, verdict.mistake) == ("fail", None)
    assert words in verdict.message.splitlines()[0]
    assert line in line_of(verdict, name, edit)
    assert telling.SOMETHING_ELSE not in verdict.message
    assert len(verdict.message.splitlines()) <= 6


def test_steps_in_the_wrong_order_are_noticed(unlisted):
    critic = "self.critic_optimizer.step()"
    actor = "self.policy_optimizer.step()"
    edit = {
        critic: "pass",
        "policy_loss.backward()": "policy_loss.backward(inputs=list(self.policy.parameters()))",
    }
    verdict = unlisted("hw3.sac_update", edit | {actor: f"{actor}; {critic}"})
    assert "`self.critics` as it was before its step" in verdict.message


def test_a_small_functions_mistake_is_named_inline(worker):
    inline = {
        "value_loss(self.critic(obs), targets.flatten())": "(self.critic(obs) - targets.flatten()).abs().mean()"
    }
    verdict = check(worker, "hw2.a2c_update", inline)
    assert verdict.mistake == "value-loss-not-squared"


def test_two_bugs_are_told_one_after_the_other(worker):
    both = check(worker, "hw5.iql_update", NO_MASK | CLIPPED).message
    assert "terminat" in both and "clip" not in both and telling.SOMETHING_ELSE in both
    second = check(worker, "hw5.iql_update", CLIPPED).message
    assert "clip" in second and telling.SOMETHING_ELSE not in second


def test_batched_reordered_and_inlined_calls_are_not_blamed(unlisted):
    code = """
everything = self.critic(torch.cat([rollout.next_obs, rollout.obs]))
next_values, values = everything.detach().chunk(2)
columns = [
    gae(*(own[:, [n]] for own in (rollout.rewards, values, next_values)), gamma=config.gamma, lam=config.lam,
        terminated=rollout.terminated[:, [n]], truncated=(rollout.terminated | rollout.truncated)[:, [n]])
    for n in range(values.shape[1])
]
advantages = torch.from_numpy(torch.cat(columns, 1).numpy()).flatten()
order = torch.arange(len(obs)).flip(0)
distribution = self.policy.distribution(obs[order])
self.optimizer.zero_grad()
errors = everything.chunk(2)[1].flatten() - values.flatten() - advantages
(config.value_coef * errors.square().mean()).backward()
loss = (-advantages[order] * log_prob(distribution, actions[order])).mean()
(loss + config.entropy_coef * entropy_bonus(distribution)).backward()
self.optimizer.step()
return {}
"""
    assert unlisted("hw2.a2c_update", code.replace("loss + config", "loss - config")).status == "pass"
    message = unlisted("hw2.a2c_update", code).message
    assert message.startswith("In the gradient of `self.policy`, the entropy term has the wrong sign.\n")
    assert telling.SOMETHING_ELSE not in message


def test_an_exercise_that_is_no_update_keeps_its_case(unlisted):
    message = unlisted("hw5.value_replay", {"gamma=gamma": "gamma=0.33"}).message
    assert (
        message.startswith("Your call to `discounted_returns` gets gamma = 0.33") and "rewards [" in message
    )


def test_a_right_answer_is_never_traced(worker, monkeypatch):
    monkeypatch.delattr(type(worker), "trace")
    assert check(worker, "hw5.rnd_update", {}).status == "pass"


def test_stale_or_missing_traces_leave_the_plain_verdict(worker, monkeypatch, tmp_path):
    text, path = trace_path("hw5.iql_update").read_text(encoding="utf-8"), tmp_path / "own.trace"
    monkeypatch.setattr(stored, "trace_path", lambda _: path)
    missing = check(worker, "hw5.iql_update", NO_MASK)
    assert missing.status == "fail" and "q weight" in missing.message
    path.write_text(re.sub(r'"inputs": "\w+"', '"inputs": "other"', text), encoding="utf-8")
    assert check(worker, "hw5.iql_update", NO_MASK) == missing
    path.write_text(text.replace('"format": 1', '"format": 2'), encoding="utf-8")
    unreadable = check(worker, "hw5.iql_update", NO_MASK)
    assert unreadable.message.startswith(missing.message) and "own.trace has format 2" in unreadable.message


def test_an_explanation_that_breaks_leaves_the_plain_verdict(worker, monkeypatch):
    monkeypatch.setattr(telling.Explainer, "findings", lambda _: 1 / 0)
    verdict = check(worker, "hw5.iql_update", NO_MASK)
    assert (verdict.status, verdict.mistake) == ("fail", "wrong-only-when-an-episode-terminates")


def test_an_answer_with_too_many_numbers_is_not_traced(worker):
    edit = NO_MASK | {STEP: f"[torch.ones(3000) for _ in range(20)]; {STEP}"}
    files = edited_files(BLOCKS["hw5.iql_update"], edit)
    assert worker.trace("hw5.iql_update", *files, [1], edited=files) == {}


def test_ones_in_place_of_zeros_are_not_called_unnormalised(unlisted):
    message = unlisted("hw2.impala_update", {"zeros_like": "ones_like"}).message
    assert "`log_rhos`. Yours are all 1." in message


def test_a_network_that_moves_at_the_wrong_times_is_not_said_to_stand_still(unlisted):
    message = unlisted("hw3.dqn_update", {"target_period == 0": "target_period != 0"}).message
    assert message.startswith("`self.target_net` is updated at the wrong times.")
    assert message.splitlines()[1].startswith("Case ")


def test_a_loss_that_is_blamed_is_not_right_so_far(unlisted):
    message = unlisted("hw2.a2c_update", {"config.value_coef *": "config.value_coef / 2 *"}).message
    blame, right, *_ = message.splitlines()
    assert "the critic's loss is 0.5 times what it should be" in blame
    assert right.startswith("Right so far: ") and "loss" not in right


def test_every_update_has_traces_and_they_hold_no_code():
    assert {name for name in REFERENCES if name.endswith("update")} <= set(TRACED)
    for name in TRACED:
        text = json.dumps(json.loads(trace_path(name).read_text(encoding="utf-8"))["traces"])
        assert '"operation"' not in text and '"line"' not in text, name


@pytest.mark.slow
@pytest.mark.parametrize("name", TRACED)
def test_the_traces_are_of_the_present_cases_and_mistakes(worker, name):
    assert not recording.is_outdated(BLOCKS[name], BLOCKS, worker), "Run: python -m autograder record"


@pytest.mark.full
@pytest.mark.parametrize("name", REFERENCES)
def test_record_would_keep_the_traces(worker, name):
    kept = trace_path(name).read_text(encoding="utf-8") if name in TRACED else None
    is_kept = recording.trace_text(BLOCKS[name], BLOCKS, worker) == kept
    assert is_kept, "Run: python -m autograder record"


@pytest.mark.slow
@pytest.mark.parametrize(("part", "stale"), [("the whole loss", "the loss"), ('"1":', '"9":')])
def test_stale_descriptions_and_marks_are_recorded_afresh(worker, monkeypatch, tmp_path, part, stale):
    text, path = trace_path("hw5.rnd_update").read_text(encoding="utf-8"), tmp_path / "own.trace"
    path.write_text(text.replace(part, stale), encoding="utf-8")
    monkeypatch.setattr(recording, "trace_path", lambda _: path)
    fresh = recording.trace_text(BLOCKS["hw5.rnd_update"], BLOCKS, worker)
    assert part in text and alike(json.loads(fresh), json.loads(text), recording.ROUNDING)


@pytest.mark.parametrize(
    "name",
    [  # One of GRPO's alternatives gives the reference model other batches, which is no second fault.
        pytest.param(name, marks=pytest.mark.slow if name == "hw8.grpo_update" else pytest.mark.full)
        for name in TRACED
        if name.endswith("update")
    ],
)
def test_a_correct_alternative_with_one_bug_is_told_of_that_bug_alone(unlisted, name):
    for about, edit in staff_file(name).ALTERNATIVES.items():
        code = textwrap.dedent(edited_text(BLOCKS[name], edit))
        clip = r"torch.nn.utils.clip_grad_norm_(self.parameters(), 1e-3); \g<0>"
        clipped, count = re.subn(r"self\.\w*optimizer\.step\(\)", clip, code)
        if count:
            message = unlisted(name, "import torch\n" + clipped).message
            assert "is clipped" in message.splitlines()[0] and telling.SOMETHING_ELSE not in message, about
