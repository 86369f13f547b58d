name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11"]
        include:
          - os: ubuntu-latest
            python: "3.15"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install the CPU build of torch
        if: runner.os == 'Linux'
        run: grep '^torch==' requirements.txt | python -m pip install -r /dev/stdin --index-url https://download.pytorch.org/whl/cpu
      - run: "python -m pip install --only-binary :all: -r requirements-dev.txt"
      - name: Lint and check types
        if: runner.os == 'Linux'
        run: python -m ruff check . && python -m ruff format --check . && python -m mypy
      - run: python -m pytest tests autograder -n 2 --dist loadfile
