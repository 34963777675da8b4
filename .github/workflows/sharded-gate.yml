# The release gate on four machines. Only the last job gives a verdict. See docs/guide/ci.md.
name: Sharded gate

on:
  workflow_dispatch:
    inputs:
      model:
        description: The model to gate
        required: true
      baseline:
        description: The baseline's name (by default, as configured, or else the model's)
  workflow_call:
    inputs:
      model:
        type: string
        required: true
      baseline:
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
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false
      - uses: ./.github/actions/pbench
        with:
          backend: api
          workers: 4
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
          artifact: pbench-shard-${{ matrix.index }}
          extras: video
          # An input that was given beats all of pytest's configuration. Any other adds nothing.
          args: |
            --pb-model=${{ inputs.model }}
            ${{ inputs.baseline && format('--pb-baseline={0}', inputs.baseline) || '' }}
        env:
          PB_API_BASE: ${{ vars.PB_API_BASE }}
          PB_API_KEY: ${{ secrets.PB_API_KEY }}
          PB_API_MODEL: ${{ inputs.model }}
          PB_JUDGE_BASE: ${{ vars.PB_JUDGE_BASE }}
          PB_JUDGE_KEY: ${{ secrets.PB_JUDGE_KEY }}
          PB_JUDGE_MODEL: ${{ vars.PB_JUDGE_MODEL }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}

  gate:
    needs: shard
    # GitHub counts a skipped job as a passed check, so this one runs whatever became of the shards.
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      verdict: ${{ needs.shard.result == 'success' && steps.pbench.outputs.verdict || 'no verdict' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: pbench
        uses: ./.github/actions/pbench
        with:
          merge: pbench-shard-*
          extras: video
      # A shard that died on a second attempt would leave the artifact of its first.
      - if: needs.shard.result != 'success'
        run: |
          echo "::error::A shard's job failed."
          exit 1
      - name: Require a gated run
        if: steps.pbench.outputs.verdict != 'passed'
        run: |
          echo "::error::The model was not gated. Remove pb_gate = off and --snapshot-update."
          exit 1
