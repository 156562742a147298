# Says what a pull request lets agents do, and stops a gain of power that nobody approved.
# Written by "cortex init --ci github". Make it a required check.
name: Cortex check%SUFFIX%

on:
  pull_request:
  merge_group:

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
      pull-requests: write
    steps:
      %ACTION%
        with:
          working-directory: %FOLDER%
