# Checks each day that production still serves the same model, and opens an issue if it cannot
# show that. pbench-production.ini says what is asked, and how to record the baseline.
# In the repository's settings, set the variables PB_PRODUCTION_BASE and PB_PRODUCTION_MODEL, and
# the secret PB_PRODUCTION_KEY.
name: pbench on production

on:
  schedule:
    # In UTC. GitHub delays or drops more runs at the start of an hour.
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions: {}

env:
  # The git or wheel URL that pip installs pbench from, such as git+https://HOST/OWNER/pbench@COMMIT.
  PBENCH_SOURCE: @SOURCE@

jobs:
  # It restores no cache, so every reply is fresh.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install pbench
        run: |
          : "${PBENCH_SOURCE:?Set this repository variable to what pip installs pbench from}"
          python -m pip install "pytest-pbench @ $PBENCH_SOURCE"
      - name: Compare production with its baseline
        env:
          PB_API_BASE: ${{ vars.PB_PRODUCTION_BASE }}
          PB_API_MODEL: ${{ vars.PB_PRODUCTION_MODEL }}
          PB_API_KEY: ${{ secrets.PB_PRODUCTION_KEY }}
        run: |
          : "${PB_API_BASE:?Set the repository variable PB_PRODUCTION_BASE}"
          : "${PB_API_MODEL:?Set the repository variable PB_PRODUCTION_MODEL}"
          pytest -c pbench-production.ini --pb-backend=api --pb-gate=same --pb-out=.pbench/ci
      - name: Require a gated run
        shell: python
        run: |
          import json, pathlib, sys
          if json.loads(pathlib.Path(".pbench/ci/report.json").read_bytes())["verdict"] != "passed":
              sys.exit("The model was not gated. Remove --snapshot-update.")
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: pbench-production
          path: .pbench/ci
          include-hidden-files: true
          overwrite: true

  # GitHub tells only one person of a failed scheduled run. This job checks nothing out and gets no key.
  alert:
    needs: check
    # Also after a timeout, which GitHub reports as a cancellation.
    if: always() && needs.check.result != 'success' && github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      issues: write
    steps:
      - name: Open an issue, unless one is open
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: "pbench: the scheduled check of production failed"
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          titles=$(gh api "$issues?state=open&creator=github-actions%5Bbot%5D" --paginate --jq '.[].title')
          if ! grep -qxF "$TITLE" <<< "$titles"; then
            run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
            gh api "$issues" --silent -f title="$TITLE" -f body="The model changed, or the run \
          could not tell. [The run]($run) says which. No other issue is opened until you close this one."
          fi
