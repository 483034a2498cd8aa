name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - python: "3.11"
            selection: --all
          - python: "3.13"
            selection: ""
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The upgrade tests install the released commits.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements-dev.txt
      - name: Keep PostgreSQL and the models between runs
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/reticent
            ~/.cache/huggingface
          key: downloads-${{ runner.os }}-${{ matrix.python }}-${{ hashFiles('requirements-dev.txt', 'src/reticent/db/private/*.py') }}
      - name: Install PgBouncer
        run: sudo apt-get update -qq && sudo apt-get install -qq --no-install-recommends pgbouncer
      - run: scripts/test ${{ matrix.selection }}
