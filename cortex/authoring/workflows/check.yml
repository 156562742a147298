# Checks a pull request, and says what it lets agents do. Written by "cortex init --ci github".
name: Cortex check%SUFFIX%

on:
  pull_request:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CORTEX_GIT_URL: %URL%

jobs:
  check:
    name: Check the catalogue%SUFFIX%
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      %INSTALL%
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Write the review
        working-directory: %FOLDER%
        run: |
          cortex diff "origin/$GITHUB_BASE_REF...HEAD" --format markdown > "$RUNNER_TEMP/review.md"
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        with:
          name: cortex-review
          path: ${{ runner.temp }}/review.md
          retention-days: 1
          overwrite: true
      # To stop major changes too, add: cortex diff "origin/$GITHUB_BASE_REF...HEAD" --fail-on major
      - name: Validate
        if: ${{ !cancelled() }}
        working-directory: %FOLDER%
        run: |
          cortex validate --since "origin/$GITHUB_BASE_REF" --format github

  # The one job that may write never sees the pull request's files. A fork's token cannot write at
  # all, so its review is the summary of the job above.
  comment:
    name: Post the review%SUFFIX%
    needs: check
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: cortex-review
      - name: Post the comment, or update it
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: <!-- cortex-review%SUFFIX% -->
        run: |
          { printf '%s\n\n' "$MARK"; cat review.md; } > comment.md
          ids=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id')
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/${ids%%[!0-9]*}" --field body=@comment.md
          elif ! grep -qxF "No changes." review.md; then
            gh api --silent --method POST "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi
