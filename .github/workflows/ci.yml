name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('Makefile') }}
      - run: bash .ci/run
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}

  # The lowest versions that pyproject.toml allows, on the lowest Python.
  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        part: [core, local]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface
          key: models-lowest-${{ matrix.part }}-${{ hashFiles('Makefile') }}
      - run: .ci/lowest ${{ matrix.part }}
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          OMP_WAIT_POLICY: passive
