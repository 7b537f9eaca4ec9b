name: Newest and lowest dependencies

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  TEST_TOOLS: pytest hypothesis polars beautifulsoup4 nbclient distributed grimp scikit-learn
  LIBRARY_TESTS: --ignore tests/site --ignore tests/grading --ignore tests/tools

jobs:
  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - run: pip install uv $TEST_TOOLS
      - run: uv pip install --system --reinstall --resolution lowest-direct -e .
      - run: pytest $LIBRARY_TESTS

  chapters:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
      - run: pip install -e . nbval $TEST_TOOLS
      - run: pytest $LIBRARY_TESTS
      # Random streams may differ from the stored outputs, so the chapters' own
      # assertions are the test. Static mode draws every position of every slider.
      - run: pytest --nbval-lax --nbval-current-env chapters
        env:
          BANDITLIB_STATIC: "1"
