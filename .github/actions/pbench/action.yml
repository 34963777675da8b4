name: pbench
description: >-
  Gates a vision-language model against its baseline, and uploads the report whatever the verdict.
  Check the repository out first, with `lfs: true` if Git LFS holds its pictures. Pass PB_API_BASE,
  PB_API_KEY and PB_API_MODEL in `env`, the PB_JUDGE_ variables for an LLM judge, and HF_TOKEN for
  a private or gated repository on the Hugging Face Hub.

inputs:
  backend:
    description: >-
      api, local, replay, blind or package.module:factory. By default, the one that the project
      configures, or else api.
    default: ""
  workers:
    description: The number of pytest workers. By default, as the project configures.
    default: ""
  args:
    description: More arguments for pytest, one on each line. No shell reads them.
    default: ""
  shard:
    description: I/N, to run one part of the sample.
    default: ""
  merge:
    description: A pattern for the artifacts of shards. They are merged and gated, and no model is called.
    default: ""
  artifact:
    description: The name to upload the run's folder under.
    default: pbench
  source:
    description: What pip installs pbench from. By default, the checkout that holds this action.
    default: ""
  extras:
    description: pbench's extras to install, such as "video" or "local,video".
    default: ""
  python-version:
    description: The Python to set up. Leave it empty to use the one that the job has.
    default: "3.12"

outputs:
  verdict:
    description: >-
      passed, regressed, changed, no verdict or not gated. The step succeeds on passed and on not
      gated. A shard, a recording and a run with the gate off are not gated.
    value: ${{ steps.verdict.outputs.verdict }}
  folder:
    description: The run's folder, with report.html, report.json and, unless merged, junit.xml.
    value: ${{ runner.temp }}/pbench/${{ inputs.artifact }}

# Inputs reach the scripts only as environment variables, so that none can become code.
runs:
  using: composite
  steps:
    - if: inputs.python-version != ''
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}

    - name: Install pbench
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        if [ -n "$SOURCE" ]; then
          python -m pip install "pytest-pbench${EXTRAS:+[$EXTRAS]} @ $SOURCE"
        else
          python -m pip install "$(cd "$GITHUB_ACTION_PATH/../../.." && pwd)${EXTRAS:+[$EXTRAS]}"
        fi

    # Downloads and prepared media. The journal holds replies, which must always be fresh.
    - id: cache
      if: inputs.merge == ''
      uses: actions/cache/restore@v5
      with:
        path: |
          .pbench/cache/*
          !.pbench/cache/journal.*
          ~/.cache/huggingface/hub
        key: pbench-${{ inputs.artifact }}-${{ hashFiles('baselines/**') }}
        restore-keys: pbench-${{ inputs.artifact }}-

    - id: configured
      name: Find the project's backend
      if: inputs.merge == '' && inputs.backend == ''
      shell: python
      env:
        MORE: ${{ inputs.args }}
      run: |
        import os, sys, pytest

        class Reader:
            @pytest.hookimpl(tryfirst=True)
            def pytest_cmdline_main(self, config):
                given = config.getoption("pb_backend") or os.environ.get("PB_BACKEND")
                backend = given or config.getini("pb_backend") or "api"
                if backend in ("blind", "local", "replay") and "PB_API_BASE" in os.environ:
                    sys.exit(
                        f"The project's backend is {backend}, which does not call the endpoint in "
                        "PB_API_BASE. Set the action's backend input to the one to gate."
                    )
                with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
                    print(f"backend={backend}", file=outputs)
                return 0

        args = [line.strip() for line in os.environ["MORE"].splitlines() if line.strip()]
        sys.exit(pytest.main(args, [Reader()]))

    - id: gate
      name: Gate the model
      if: inputs.merge == ''
      shell: bash
      env:
        BACKEND: ${{ inputs.backend || steps.configured.outputs.backend }}
        WORKERS: ${{ inputs.workers }}
        MORE: ${{ inputs.args }}
        SHARD: ${{ inputs.shard }}
        OUT: ${{ runner.temp }}/pbench/${{ inputs.artifact }}
      run: |
        args=(--pb-backend="$BACKEND" ${WORKERS:+"--numprocesses=$WORKERS"} ${SHARD:+"--pb-shard=$SHARD"})
        while read -r arg; do
          if [ -n "$arg" ]; then args+=("$arg"); fi
        done <<< "$MORE"
        pytest "${args[@]}" --pb-out="$OUT" --junitxml="$OUT/junit.xml"
        if [ ! -f "$OUT/report.json" ]; then
          echo "::error::pytest passed without running the model. Check the args input."
          exit 1
        fi

    - if: inputs.merge != ''
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.merge }}
        path: ${{ runner.temp }}/pbench-shards/${{ inputs.artifact }}

    - name: Merge the shards
      if: inputs.merge != ''
      shell: bash
      env:
        SHARDS: ${{ runner.temp }}/pbench-shards/${{ inputs.artifact }}
        OUT: ${{ runner.temp }}/pbench/${{ inputs.artifact }}
      # An artifact gets a folder of its own only if the pattern matched several.
      run: |
        folders=("$SHARDS"/*/)
        if [ -f "$SHARDS/report.json" ]; then folders=("$SHARDS"); fi
        pbench merge "${folders[@]}" --out="$OUT"

    - id: verdict
      if: ${{ !cancelled() }}
      shell: python
      env:
        REPORT: ${{ runner.temp }}/pbench/${{ inputs.artifact }}/report.json
      run: |
        import json, os, pathlib
        report = pathlib.Path(os.environ["REPORT"])
        verdict = json.loads(report.read_bytes())["verdict"] if report.exists() else "no verdict"
        with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
            print(f"verdict={verdict}", file=outputs)

    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/pbench/${{ inputs.artifact }}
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
