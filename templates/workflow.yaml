name: fleet

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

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
      - name: Check that dist is current
        run: npm run --silent kfleet -- synth --check
      - name: Sum up the change
        if: github.event_name == 'pull_request'
        # Git keeps no empty folder. Exit status 1 only says that there are differences.
        run: |
          mkdir -p dist
          npm run --silent kfleet -- diff --base 'HEAD^1' --format markdown > "$RUNNER_TEMP/summary.md" || test $? -eq 1
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Post the summary
        # The token of a fork's pull request cannot comment.
        if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/summary.md"
