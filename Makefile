PYTHON ?= python3
PY := .venv/bin/python

.PHONY: setup demo test lint unit test-full generate

setup: .venv/installed

# With TORCH_INDEX set, torch comes from that index. The README gives the one for the small CPU build.
.venv/installed: requirements.txt requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(if $(TORCH_INDEX),grep '^torch==' requirements.txt | $(PY) -m pip install -r /dev/stdin --index-url $(TORCH_INDEX))
	$(PY) -m pip install --quiet --only-binary :all: -r requirements-dev.txt
	touch $@

demo: setup
	$(PY) -m autograder check --hw 2
	$(PY) hw2_policy_gradient/run_hw2.py ppo_cartpole --gif

test: setup
	$(MAKE) -j2 lint unit

lint: setup
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

unit: setup
	$(PY) -m pytest tests autograder -n 2 --dist loadfile --no-loadscope-reorder

test-full: test
	$(PY) -m pytest tests -m full
	$(PY) -m benchmarks.mutation

generate: setup
	$(PY) -m autograder record
	$(PY) -m autograder.staff.notebooks
