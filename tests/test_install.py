import os
import zipfile

import pytest

from infrastructure.experts import expert_names
from tests.conftest import succeeds


@pytest.mark.slow
def test_the_wheel_trains_and_checks_from_any_folder(course, tmp_path):
    printed = succeeds("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, cwd=course)
    assert "absent from the `packages` configuration" not in printed
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "staff" in name]
        assert "infrastructure/README.md" in wheel.namelist()
        for name in expert_names():
            assert {f"infrastructure/experts/{name}.{kind}" for kind in ("json", "safetensors")} <= set(
                wheel.namelist()
            )
        wheel.extractall(tmp_path / "site")
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    succeeds("-m", "hw2_policy_gradient.run_hw2", "ppo_cartpole", "--total-steps", 1, **elsewhere)
    assert (tmp_path / "runs/ppo_cartpole/seed0/curve.png").exists()
    succeeds("-m", "hw8_language_models.run_hw8", "rloo_reviews", "--total-steps", 1, **elsewhere)
    succeeds("-m", "hw1_imitation.run_hw1", "bc_track", "--total-steps", 1, **elsewhere)
    succeeds("-m", "autograder", "check", "--only", "hw2.gae", **elsewhere)
