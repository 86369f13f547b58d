"""A figure's panels agree on how each trial looks."""

from types import SimpleNamespace

from hw2_policy_gradient.presets import PRESETS
from infrastructure.commands.report import panels
from infrastructure.tracking.plotting import Curve

ROWS = [{"env_steps": step, "loss": 1.0} for step in (1, 2)]


def looks(*names_by_panel):
    """For each panel, each trial's colour and marker."""
    runs = SimpleNamespace(
        presets={name: PRESETS["ppo_cartpole"] for names in names_by_panel for name in names},
        curves=lambda *names: [Curve(name, ROWS) for name in names],
    )
    figure = panels("", *(("loss", names) for names in names_by_panel)).draw(runs)
    return [
        {name: (line.get_color(), line.get_marker()) for name, line in zip(names, axes.lines, strict=True)}
        for names, axes in zip(names_by_panel, figure.axes, strict=True)
    ]


def test_a_trial_keeps_its_look_and_lends_it_to_no_stranger():
    left, right = looks(["a", "b", "c"], ["c", "d", "a"])
    assert (left["a"], left["c"]) == (right["a"], right["c"])
    assert len({*left.values(), *right.values()}) == 4


def test_a_variant_looks_like_its_base_unless_they_meet():
    left, middle, right = looks(["a", "b"], ["b_tuned", "a_tuned", "a_long"], ["b", "b_random"])
    assert (middle["a_tuned"], middle["b_tuned"]) == (left["a"], left["b"])
    assert (len(set(middle.values())), len(set(right.values()))) == (3, 2)


def test_panels_have_one_scale_if_they_show_the_same_metric_on_the_same_task():
    heights = {"ppo_cartpole": 10, "a2c_cartpole": 500, "ppo_pendulum": 1}
    runs = SimpleNamespace(
        presets=PRESETS,
        curves=lambda name: [
            Curve(name, [{"env_steps": step, "loss": step * heights[name], "kl": step} for step in (0, 1)])
        ],
    )
    plans = [*(("loss", [name]) for name in heights), ("kl", ["ppo_cartpole"])]
    tops = [axes.get_ylim()[1] for axes in panels("", *plans).draw(runs).axes]
    assert tops[0] == tops[1] > 500
    assert max(tops[2:]) < 2
