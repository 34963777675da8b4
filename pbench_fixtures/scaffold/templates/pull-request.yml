# Runs pbench.yml on each pull request, and keeps one comment there with the run's summary.
# Every push calls the model. To block a merge, require the check "pbench / gate".
# This is a file of its own, or every workflow that calls pbench.yml would have to let it comment.
name: pbench on pull requests

on:
  pull_request:

permissions: {}

# One run at a time, so that two never write the comment at once. A push cancels the run before it,
# but a re-run waits, because it may be of an older commit.
concurrency:
  group: pbench-pull-request-${{ github.event.pull_request.number }}
  cancel-in-progress: ${{ github.run_attempt == '1' }}

jobs:
  pbench:
    # Forks and Dependabot get no key. Skipping this call leaves "pbench / gate" pending, whereas
    # skipping the job inside pbench.yml would count as a pass.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    permissions:
      contents: read
    uses: ./.github/workflows/pbench.yml
    secrets:
      PB_API_KEY: ${{ secrets.PB_API_KEY }}
      PB_JUDGE_KEY: ${{ secrets.PB_JUDGE_KEY }}
      HF_TOKEN: ${{ secrets.HF_TOKEN }}

  # Only this job may write, so it must check nothing out and get no key.
  comment:
    needs: pbench
    # Also after a timeout, which GitHub reports as a cancellation.
    if: always() && needs.pbench.result != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    continue-on-error: true
    permissions:
      pull-requests: write
    steps:
      # A run that crashed has no artifact.
      - uses: actions/download-artifact@v7
        continue-on-error: true
        timeout-minutes: 5
        with:
          name: pbench
          path: run
      # The summary quotes the model, so it goes from its file into JSON and through no shell.
      - name: Post the summary
        continue-on-error: true
        timeout-minutes: 3
        shell: python
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          RESULT: ${{ needs.pbench.result }}
        run: |
          import itertools, json, os, pathlib, re, urllib.request

          AUTHOR = "github-actions[bot]"
          MARKER = "<!-- pbench summary of run {} -->"
          MOST_CHARACTERS = 65_000  # GitHub refuses a comment of more than 65,536.
          env = os.environ
          number, commit, result = env["PULL_REQUEST"], env["COMMIT"], env["RESULT"]
          repository, run_id = env["GITHUB_REPOSITORY"], int(env["GITHUB_RUN_ID"])

          def api(method, path, body=None):
              request = urllib.request.Request(
                  f"{env['GITHUB_API_URL']}/repos/{repository}/{path}",
                  method=method,
                  data=json.dumps({"body": body}).encode() if body else None,
                  headers={
                      "Authorization": f"Bearer {env['GITHUB_TOKEN']}",
                      "Accept": "application/vnd.github+json",
                      "Content-Type": "application/json",
                  },
              )
              with urllib.request.urlopen(request, timeout=30) as response:
                  return json.load(response)

          def summary():
              """The run's summary, or what happened instead. It is green only if the job is."""
              if result == "cancelled":
                  return "## ⚠️ NO VERDICT: the run was cancelled, or ran out of time."
              try:
                  text = pathlib.Path("run/summary.md").read_text("utf-8", "replace")
                  verdict = json.loads(pathlib.Path("run/report.json").read_bytes())["verdict"]
              except (OSError, ValueError, KeyError):
                  if result == "success":
                      return "## The gate passed, but its summary could not be downloaded."
                  return "## ⚠️ NO VERDICT: the run failed and left no summary. Its log says why."
              if verdict == "passed" and result != "success":
                  return "## ❌ FAILED: another test or step of the gate's job failed. See its log."
              return text

          def earlier_comment():
              """The id of this workflow's comment, and of the run that wrote it."""
              for page in itertools.count(1):
                  comments = api("GET", f"issues/{number}/comments?per_page=100&page={page}")
                  if not comments:
                      return None, 0
                  for comment in comments:
                      marker = re.match(MARKER.format(r"(\d+)"), comment["body"])
                      if marker and (comment["user"] or {}).get("login") == AUTHOR:
                          return comment["id"], int(marker[1])

          def post():
              if result == "cancelled" and api("GET", f"pulls/{number}")["head"]["sha"] != commit:
                  print("A later push cancelled this run, and its run will write the comment.")
                  return
              comment_id, written_by = earlier_comment()
              if written_by > run_id:
                  print("A later run has written the comment.")
                  return
              link = f"{env['GITHUB_SERVER_URL']}/{repository}/actions/runs/{run_id}"
              source = f"pbench on commit {commit} ([run and report]({link}))"
              body = f"{MARKER.format(run_id)}\n{source}\n\n{summary()}"[:MOST_CHARACTERS]
              if comment_id:
                  api("PATCH", f"issues/comments/{comment_id}", body)
              else:
                  api("POST", f"issues/{number}/comments", body)

          try:
              post()
          except OSError as error:
              print(
                  f"::warning::The comment was not updated ({error}). The summary is on the run's "
                  "page. To comment, this job's token needs pull-requests: write."
              )
