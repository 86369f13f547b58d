import pytest
import torch

from infrastructure.optimizers import Optimizers


@pytest.mark.parametrize(("limit", "expected"), [(1.0, [0.6, 0.8]), (10.0, [3, 4]), (None, [3, 4])])
def test_the_joint_gradient_is_clipped_before_the_step(limit, expected):
    weights = [torch.nn.Parameter(torch.zeros(())) for _ in range(2)]
    optimizer = Optimizers(lr=0.1, max_grad_norm=limit)(weights)
    (3 * weights[0] + 4 * weights[1]).backward()
    optimizer.step()
    assert [weight.grad.item() for weight in weights] == pytest.approx(expected)


@pytest.mark.parametrize(("schedule", "share"), [("constant", 1), ("linear", 2 / 3), ("cosine", 0.75)])
def test_the_schedule_sets_the_size_of_the_step(schedule, share):
    weight, optimizers = torch.nn.Parameter(torch.zeros(())), Optimizers(lr=0.1, schedule=schedule)
    optimizer = optimizers([weight])
    optimizers.set_progress(1 / 3)
    weight.backward()
    optimizer.step()
    assert weight.item() == pytest.approx(-0.1 * share, rel=1e-3)
