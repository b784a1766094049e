name: fleet

on:
  pull_request:
    # A label such as kfleet-allow:maxRestarts makes an exception. `edited` comes with another base branch.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

# Otherwise an older run could finish last, and leave its verdict in the comment.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # A pull request is checked out as a merge, whose first parent is the base.
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      - name: Check the fleet
        env:
          # A label's text goes through a variable, so that the shell never reads it as code.
          LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}
        run: |
          flags=(--format markdown)
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            flags+=(--base 'HEAD^1')
            rules=$(jq -r '.[] | select(startswith("kfleet-allow:")) | ltrimstr("kfleet-allow:") | sub("^ +"; "")' <<< "$LABELS")
            while IFS= read -r rule; do
              if [ -n "$rule" ]; then flags+=("--allow=$rule"); fi
            done <<< "$rules"
          fi
          status=0
          npm run --silent kfleet -- check "${flags[@]}" > "$RUNNER_TEMP/summary.md" || status=$?
          tee -a "$GITHUB_STEP_SUMMARY" < "$RUNNER_TEMP/summary.md"
          exit "$status"
      - name: Post the summary
        # The token of a fork's pull request cannot comment. Its summary is on the page of the run.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        # The check alone decides, also where the token turns out to be read-only.
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # kfleet keeps its Markdown under GitHub's limit for a comment.
        run: |
          export MARKER="<!-- kfleet check: $GITHUB_WORKFLOW -->"
          {
            echo "$MARKER"
            if [ -s "$RUNNER_TEMP/summary.md" ]; then
              cat "$RUNNER_TEMP/summary.md"
            else
              echo "### Check failed with an error. See [the log]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)."
            fi
          } > "$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" |
            jq -s 'first(.[][] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER)))).id')
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi
