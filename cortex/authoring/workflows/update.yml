# Proposes the updates of what "cortex install" has pinned. Written by "cortex init --ci github".
#
# In the repository's settings, allow Actions to create pull requests. GitHub runs no check on one
# that this token opens: close and reopen it, or give the job the token of an app.
name: Cortex update%SUFFIX%

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

env:
  CORTEX_GIT_URL: %URL%
  BRANCH: %BRANCH%
  TOPIC: %TOPIC%

jobs:
  update:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: write
    steps:
      %INSTALL%
      - uses: actions/checkout@v6
        with:
          ref: ${{ env.BRANCH }}
          fetch-depth: 0
      # What gains nothing gets a pull request of its own, so that it need not wait for the rest.
      - name: Update, and open pull requests
        working-directory: %FOLDER%
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          base=$(git rev-parse HEAD)
          propose() {
            git add --all .
            if git diff --cached --quiet; then return; fi
            git commit --quiet --message "$2"
            others=$(git log --format=%ae "$base..origin/$1" 2>/dev/null | grep -vF "$(git config user.email)" || true)
            if [ -n "$others" ]; then
              echo "::notice::$1 has someone else's commits, so it is left as it is."
              return
            fi
            cortex diff "$base...HEAD" --format markdown > "$RUNNER_TEMP/review.md"
            git push --force origin "HEAD:refs/heads/$1"
            if [ -n "$(gh pr list --head "$1" --json number --jq '.[].number')" ]; then
              gh pr edit "$1" --body-file "$RUNNER_TEMP/review.md"
            else
              gh pr create --base "$BRANCH" --head "$1" --title "$2" --body-file "$RUNNER_TEMP/review.md"
            fi
          }
          cortex update
          propose "$TOPIC" "Update the agents' files"
          cortex update --major
          propose "$TOPIC-major" "Update the agents' files, with major changes"
