"""One fault costs one exercise, and nothing that a child knows reaches the student."""

import json
import re
import textwrap
from contextlib import closing

import pytest

from autograder.staff.grading.intake.placing import place
from autograder.staff.grading.key import load_key
from autograder.staff.grading.marking.replies import attempt_of
from autograder.staff.grading.marking.worker import CODE, Marker, Setup, Work
from autograder.staff.grading.sandbox.launching import Ending
from autograder.staff.grading.settings import Limits, load_settings
from autograder.staff.markers import homework_folders
from autograder.staff.variants import edited_code, staff_file
from autograder.verdicts import judge
from benchmarks.made_up_class import ACCIDENTS, blocks, core, solved_with
from tests.grading.conftest import CRITIC, EQUATIONS, POLICY, as_files, homework
from tests.solved import REFERENCES

WRONG_GAE = edited_code(blocks()["hw2.gae"], {"gamma * lam": "lam"})


def statuses(marks):
    return {name: mark["status"] for name, mark in marks.items()}


def changed(files, file, old, new):
    assert old in files[file]
    return files | {file: files[file].replace(old, new, 1)}


def test_one_bug_costs_its_points_once_and_is_named(marks):
    names = [reference.id.removeprefix("hw2.") for reference in core(2)]
    found = marks(homework(*names, gae=WRONG_GAE))
    assert statuses(found) == dict.fromkeys(names, "pass") | {"gae": "fail"}
    assert found["gae"]["mistake"] == "gae-trace-missing-gamma"
    assert "γ = 0.5" in found["gae"]["message"]


def test_an_update_is_graded_and_its_mistake_named_with_none_of_its_needs_written(marks):
    assert statuses(marks(homework("a2c_update"))) == {"a2c_update": "pass"}
    forgetful = edited_code(blocks()["hw2.a2c_update"], {"self.optimizer.zero_grad()": "pass"})
    found = marks(homework(a2c_update=forgetful))["a2c_update"]
    assert found["mistake"]
    assert "graded with the solution of" in found["message"]


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_costs_its_own_exercise(marker, marks, monkeypatch, accident):
    monkeypatch.setattr(marker.sandbox, "limits", Limits(seconds=2, memory_mb=60))
    found = marks(homework("normalize", pg_loss=ACCIDENTS[accident]))
    assert statuses(found) == {"pg_loss": "error", "normalize": "pass"}
    cause = {
        "syntax error": r"policy_gradient.py:\d+\n.*\(1 \+",
        "endless loop": "never ends",
        "memory hog": "MemoryError",
    }
    assert re.search(cause.get(accident, "ended the Python process"), found["pg_loss"]["message"])


@pytest.mark.parametrize(
    "damage",
    [
        'x = """never closed',
        "x = (1,",
        "if x\n    y = 1",
        "\tx = 1",
        "\0",
        "x = “a”",
        "break",
        "<<<<<<< HEAD",
    ],
    ids=repr,
)
def test_a_syntax_error_in_a_method_leaves_its_class_and_its_file(marks, damage):
    files = homework("distribution", "log_prob", get_action="HERE")
    found = marks(changed(files, POLICY, "HERE", damage))
    assert statuses(found) == {"distribution": "pass", "get_action": "error", "log_prob": "pass"}


def test_a_line_with_no_indent_costs_its_method_and_not_the_next(marks):
    files = homework("get_action", distribution=edited_code(blocks()["hw2.distribution"], {}))
    files = changed(files, POLICY, "        outputs = ", "outputs = ")
    found = marks(files)
    assert "mlp_policy.py" in found["distribution"]["message"]
    assert found["get_action"]["status"] == "pass"


def test_top_level_noise_costs_nothing_even_if_it_calls_a_broken_exercise(marks):
    noise = """
        import sys, os, not_installed
        import matplotlib.pyplot as plt
        print "python 2"
        print("testing")
        name = input("Your name? ")
        SCALE = float(input())
        SCALE = 1.0
        result = policy_gradient_loss(torch.ones(1), torch.ones(1))
        plt.show()
        sys.exit()
        os._exit(1)
        while True:
            pass
    """
    scaled = edited_code(blocks()["hw2.normalize"], {"return": "return SCALE *"})
    files = homework(normalize=scaled, pg_loss=ACCIDENTS["crash"])
    assert statuses(marks(files | {EQUATIONS: files[EQUATIONS] + textwrap.dedent(noise)})) == {
        "pg_loss": "error",
        "normalize": "pass",
    }


def test_helpers_constants_and_extra_imports_work(marks):
    helpers = """
        import statistics
        from hw2_policy_gradient.agents import sums
        from mine.signs import SIGN
        TABLE = {}
        def fill():
            TABLE["sign"] = SIGN
        fill()
        def average(values: Misspelt):
            with open("log.txt", "w") as log:
                print(statistics.mean([1]), file=log)
            return sums.total(values) / len(values)
    """
    files = homework(pg_loss='return TABLE["sign"] * average(log_probs * advantages.detach())')
    files[EQUATIONS] += textwrap.dedent(helpers)
    files |= {"sums.py": "total = sum\ninput()", "x/mine/signs.py": "SIGN = -1"}
    assert statuses(marks(files)) == {"pg_loss": "pass"}


def test_one_exercise_cannot_spoil_another_that_shares_its_child(marks):
    spoil = "torch.Tensor.mean = None\nreturn log_probs"
    found = marks(homework("returns", "normalize", "value_loss", pg_loss=spoil))
    assert {name for name in found if found[name]["status"] != "pass"} == {"pg_loss"}


def test_an_argument_added_to_a_correct_exercise_may_be_used_by_another(marks):
    action = edited_code(blocks()["hw2.get_action"], {"(batch)": "(batch, quiet=True)"})
    files = changed(homework("distribution", get_action=action), POLICY, "obs: Tensor)", "obs, quiet=False)")
    assert statuses(marks(files)) == {"distribution": "pass", "get_action": "pass"}


def test_a_plot_left_in_an_exercise_costs_nothing(marks):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()\n"
    assert statuses(marks(homework(pg_loss=plot + blocks()["hw2.pg_loss"].code))) == {"pg_loss": "pass"}


def test_a_failed_import_is_given_as_the_cause(marks):
    files = homework(pg_loss="return not_installed.loss()")
    message = marks(files | {EQUATIONS: f"import not_installed\n{files[EQUATIONS]}"})["pg_loss"]["message"]
    assert "No module named 'not_installed'" in message


def test_work_on_an_older_starter_is_graded(marks):
    """It lacks a file, an exercise, an import, a method and a setting, and declares other needs."""
    files, agent = homework("ppo_update", "pg_loss"), "hw2_policy_gradient/agents/ppo_agent.py"
    del files[CRITIC]
    files[EQUATIONS] = (
        files[EQUATIONS].partition('@exercise("hw2.normalize")')[0].replace("import torch\n", "")
    )
    files[agent] = re.sub(r"    clip: .*\n|    def minibatches.*\n(        .*\n)+", "", files[agent])
    found = marks(changed(files, agent, '"hw2.gae",', ""))
    assert {name for name in found if found[name]["status"] == "pass"} == {"ppo_update", "pg_loss"}
    assert f"{CRITIC} is missing" in found["gae"]["message"]


def test_a_lost_decorator_or_a_new_name_costs_nothing(marks):
    files = changed(homework("pg_loss", "normalize"), EQUATIONS, '@exercise("hw2.pg_loss")\n', "")
    found = marks(changed(files, EQUATIONS, "def normalize_advantages", "def normalise"))
    assert statuses(found) == {"pg_loss": "pass", "normalize": "pass"}


def test_returning_the_public_references_earns_nothing(marks):
    answers = [outcome["outputs"]["result"] for outcome in REFERENCES["hw2.normalize"].expected]
    files = homework(normalize="return advantages.new_tensor(next(ANSWERS))")
    found = marks(files | {EQUATIONS: f"{files[EQUATIONS]}\nANSWERS = iter({answers})"})["normalize"]
    assert (found["status"], found["look"]) == ("fail", "hw2.normalize passes on the public inputs only.")


def test_a_child_has_the_solutions_that_it_needs_and_no_other(marker, marks):
    tell = """
        from infrastructure.exercises import EXERCISES
        solved = [name for name, own in EXERCISES.items() if "Unsolved" not in own.function.__code__.co_names]
        raise ValueError(f"solved: {sorted(solved)}")
    """
    found = marks(homework(a2c_update=tell))["a2c_update"]
    assert f"solved: {sorted(['hw2.a2c_update', *marker.key.needs['hw2.a2c_update']])}" in found["detail"]


@pytest.mark.parametrize(
    "how", ["raise ValueError(secret)", "print(secret)", "raise Unsolved(secret)", "return {secret: ''}"]
)
def test_what_a_child_with_a_solution_says_reaches_only_staff(marks, how):
    found = marks(homework(a2c_update=f"secret = 'CAN' + 'ARY'\n{how}"))["a2c_update"]
    assert "CANARY" in found.pop("detail")
    assert "CANARY" not in json.dumps(found)


def test_private_inputs_never_reach_the_student(marks, key):
    private = key.private["hw2.pg_loss"].cases[2].inputs["log_probs"].tolist()
    tell = "if len(log_probs) < 7:\n    return -(log_probs * advantages.detach()).mean()\n"
    found = marks(homework(pg_loss=tell + "raise ValueError(log_probs.double().round(decimals=2).tolist())"))
    assert str(private) in found["pg_loss"]["detail"]
    assert str(private)[:20] not in found["pg_loss"]["message"]


def test_equal_wrong_answers_are_grouped_and_others_are_not(marks):
    codes = ["return advantages * 3", "return advantages + 2 * advantages", "return advantages * 4"]
    first, second, third = (marks(homework(normalize=code))["normalize"]["outputs"] for code in codes)
    assert first == second != third


@pytest.mark.parametrize(
    "reply",
    [
        None,
        {},
        {"status": "pass"},
        {"outcomes": [], "parameters": []},
        {"fault": None},
        {"fault": {"kind": "pass", "summary": "", "detail": ""}},
        {"outcomes": [{"outputs": {}, "kept_gradients": False, "printed": ""}] * 3, "parameters": []},
        {"outcomes": [{"outputs": {"result": [[1], 2]}}] * 3, "parameters": []},
        {"outcomes": [{"outputs": {"result": 10**400}}] * 3, "parameters": 1},
    ],
)
def test_silence_or_a_forged_reply_is_never_a_pass(key, reply):
    inputs = key.private["hw2.pg_loss"]
    assert judge(
        inputs.reference, attempt_of(Ending(reply and {"attempts": [reply]}, 0), 0, inputs.cases)[0]
    ).status in ("fail", "error")


def test_code_too_deep_to_handle_is_an_error_and_no_crash(marks):
    for terms in (450, 5000):
        found = marks(homework("normalize", pg_loss="return " + "+".join(["log_probs"] * terms)))
        assert (found["pg_loss"]["status"] != "pass", found["normalize"]["status"]) == (True, "pass")


@pytest.mark.full
@pytest.mark.parametrize("number", homework_folders())
def test_the_solutions_and_their_alternatives_pass_in_the_sandbox(number, staff):
    key = load_key(load_settings(staff / "course.toml"), number)
    answers = {name: [{}, *staff_file(name).ALTERNATIVES.values()] for name in key.private}
    with closing(Marker(Setup(key.packed, Limits(), (), allow_no_isolation=True))) as marker:
        for turn in range(max(map(len, answers.values()))):
            codes = {name: edited_code(blocks()[name], own[turn % len(own)]) for name, own in answers.items()}
            # As from `submit`, the earlier homeworks come too: an alternative may call one's exercise.
            sources = place(as_files(key.solved | solved_with(number, codes)), key.starter)
            found = marker.mark(Work(sources))[CODE]["marks"]
            assert {name: found[name]["detail"] for name in answers if found[name]["status"] != "pass"} == {}
