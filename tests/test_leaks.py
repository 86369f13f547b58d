import json
import marshal

import pytest

from autograder.staff.leaks import find_leaks

SECRET = "ratios = (new - old).exp()  # Why.\nreturn -(ratios * weights).mean()\n"
RENAMED = "r = (\n    a - b\n).exp()\n# Another comment.\nreturn -(r*w).mean()"


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("code.py", f"def f():\n{RENAMED}"),
        ("comment.py", "# r = (a - b).exp()\n# return -(r * w).mean()"),
        ("README.md", f"Don't look:\n```python\n{RENAMED}\n```"),
        (
            "hw.ipynb",
            json.dumps({"cells": [{"outputs": [{"text": f"\x1b[31m{RENAMED}".splitlines(keepends=True)}]}]}),
        ),
        ("__pycache__/code.pyc", marshal.dumps(compile("x = 1", "code.py", "exec"))),
        (".git/HEAD", "ref: refs/heads/main"),
    ],
)
def test_a_leak_is_found(tmp_path, name, contents):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    (leak,) = find_leaks(tmp_path, {"the secret": SECRET})
    assert leak.startswith(name.split("/")[0])
    assert find_leaks(tmp_path, {"the secret": SECRET}, allowed=name.split("/")[0]) == []


def test_part_of_a_block_or_a_stock_line_is_no_leak(tmp_path):
    (tmp_path / "code.py").write_text("ratios = (new - old).exp()\nloss.backward()", encoding="utf-8")
    assert find_leaks(tmp_path, {"the secret": SECRET, "stock": "loss.backward()"}) == []
