# Gates the model behind PB_API_BASE against its baseline in baselines/.
# In the repository's settings, set the variables PB_API_BASE and PB_API_MODEL, and the secret
# PB_API_KEY. For an LLM judge, also set PB_JUDGE_BASE, PB_JUDGE_MODEL and the secret PB_JUDGE_KEY.
# For a private or gated data set on the Hugging Face Hub, set the secret HF_TOKEN.
# Each run calls the model, so it starts only by hand or from another workflow.
# The job succeeds only if the run's verdict is passed.
name: pbench

on:
  workflow_dispatch:
  workflow_call:
    secrets:
      PB_API_KEY:
        required: false
      PB_JUDGE_KEY:
        required: false
      HF_TOKEN:
        required: false

permissions:
  contents: read

env:
  # The git or wheel URL that pip installs pbench from, such as git+https://HOST/OWNER/pbench@COMMIT.
  PBENCH_SOURCE: @SOURCE@

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # pytest runs the project's other tests too, so install what they need as well.
      - name: Install pbench
        run: |
          : "${PBENCH_SOURCE:?Set this repository variable to what pip installs pbench from}"
          python -m pip install "pytest-pbench[video] @ $PBENCH_SOURCE"
      # Downloads and prepared media. The journal holds replies, which must always be fresh.
      - id: cache
        uses: actions/cache/restore@v5
        with:
          path: |
            .pbench/cache/*
            !.pbench/cache/journal.*
            ~/.cache/huggingface/hub
          key: pbench-${{ hashFiles('baselines/**') }}
          restore-keys: pbench-
      # pbench stops if a URL that it needs is empty, so that nothing goes to OpenAI by default.
      - id: gate
        name: Gate the model
        env:
          PB_API_BASE: ${{ vars.PB_API_BASE }}
          PB_API_MODEL: ${{ vars.PB_API_MODEL }}
          PB_API_KEY: ${{ secrets.PB_API_KEY }}
          PB_JUDGE_BASE: ${{ vars.PB_JUDGE_BASE }}
          PB_JUDGE_MODEL: ${{ vars.PB_JUDGE_MODEL }}
          PB_JUDGE_KEY: ${{ secrets.PB_JUDGE_KEY }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        # As a flag, the variable's model also beats a pb_model in pytest's configuration.
        run: |
          pytest --pb-backend=api -n 4 ${PB_API_MODEL:+"--pb-model=$PB_API_MODEL"} \
            --pb-out=.pbench/ci --junitxml=.pbench/ci/junit.xml
      - name: Require a gated run
        shell: python
        run: |
          import json, pathlib, sys
          if json.loads(pathlib.Path(".pbench/ci/report.json").read_bytes())["verdict"] != "passed":
              sys.exit("The model was not gated. Remove pb_gate = off and --snapshot-update.")
      # Nothing is uploaded from an empty folder, so a re-run that crashed would keep the old report.
      - name: Note the attempt
        if: ${{ !cancelled() }}
        run: mkdir -p .pbench/ci && echo "$GITHUB_RUN_ATTEMPT" > .pbench/ci/attempt.txt
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: pbench
          path: .pbench/ci
          include-hidden-files: true
          overwrite: true
      # A red gate has downloaded as much as a green one.
      - if: ${{ !cancelled() && steps.gate.outcome != 'skipped' && steps.cache.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v5
        with:
          path: |
            .pbench/cache/*
            !.pbench/cache/journal.*
            ~/.cache/huggingface/hub
          key: ${{ steps.cache.outputs.cache-primary-key }}
