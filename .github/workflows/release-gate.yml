# Runs `pytest --backend=api -n 4` against the endpoint in the variable PB_API_BASE.
# It calls a model, so it starts only by hand or from a release workflow. See docs/guide/ci.md.
name: Release gate

on:
  workflow_dispatch:
    inputs:
      model:
        description: The model to gate
        required: true
      baseline:
        description: The baseline's name (by default, as configured, or else the model's)
      gate:
        description: certify passes only a drop that is shown to be within the tolerance, so it needs one
        type: choice
        options: [as configured, regression, certify]
        default: as configured
      tolerance:
        description: The drop to accept, in points (by default, as configured)
  workflow_call:
    inputs:
      model:
        type: string
        required: true
      baseline:
        type: string
      gate:
        type: string
      tolerance:
        type: string
    secrets:
      PB_API_KEY:
        required: false
      PB_JUDGE_KEY:
        required: false
      HF_TOKEN:
        required: false
    outputs:
      verdict:
        description: passed, regressed, changed, no verdict or not gated. Only passed is a success.
        value: ${{ jobs.gate.outputs.verdict }}

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    outputs:
      verdict: ${{ steps.pbench.outputs.verdict }}
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false
      - id: pbench
        uses: ./.github/actions/pbench
        with:
          backend: api
          workers: 4
          extras: video
          # An input that was given beats all of pytest's configuration. Any other adds nothing.
          args: |
            --pb-model=${{ inputs.model }}
            ${{ inputs.baseline && format('--pb-baseline={0}', inputs.baseline) || '' }}
            ${{ inputs.gate && inputs.gate != 'as configured' && format('--pb-gate={0}', inputs.gate) || '' }}
            ${{ inputs.tolerance && format('--pb-tolerance={0}', inputs.tolerance) || '' }}
        # An empty URL stops the run.
        env:
          PB_API_BASE: ${{ vars.PB_API_BASE }}
          PB_API_KEY: ${{ secrets.PB_API_KEY }}
          PB_API_MODEL: ${{ inputs.model }}
          PB_JUDGE_BASE: ${{ vars.PB_JUDGE_BASE }}
          PB_JUDGE_KEY: ${{ secrets.PB_JUDGE_KEY }}
          PB_JUDGE_MODEL: ${{ vars.PB_JUDGE_MODEL }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - name: Require a gated run
        if: steps.pbench.outputs.verdict != 'passed'
        run: |
          echo "::error::The model was not gated. Remove pb_gate = off and --snapshot-update."
          exit 1
