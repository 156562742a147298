# Releases what a merge changed. Written by "cortex init --ci github".
name: Cortex bump%SUFFIX%

on:
  push:
    branches: [%BRANCH%]
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}

env:
  CORTEX_GIT_URL: %URL%
  BRANCH: %BRANCH%

jobs:
  bump:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      %INSTALL%
      - uses: actions/checkout@v6
        with:
          ref: ${{ env.BRANCH }}
          fetch-depth: 0
      # If another merge lands first, the releases are worked out again on top of it.
      - name: Bump, commit and push
        working-directory: %FOLDER%
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          for _ in 1 2 3; do
            git fetch --quiet origin "$BRANCH"
            git reset --quiet --hard FETCH_HEAD
            cortex bump --base HEAD
            git add --all .
            if git diff --cached --quiet; then exit 0; fi
            git commit --quiet --message "Release the catalogue"
            if git push origin "HEAD:refs/heads/$BRANCH"; then exit 0; fi
          done
          echo "::error::Cannot push to $BRANCH. If it is protected, bump inside pull requests instead."
          exit 1
