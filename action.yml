name: Cortex
description: Says what a pull request lets AI agents do, and stops a gain of power that nobody approved.
branding:
  icon: shield
  color: blue

inputs:
  fail-on:
    description: privilege, major, minor, patch or never. A new error fails the check in any case.
    default: privilege
  working-directory:
    description: The workspace's folder, if it is not the top of the repository.
    default: .
  token:
    description: Fetches the base, and posts the comment if it has "pull-requests" write access.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: files
      name: Look for a checkout
      shell: bash
      run: if [ ! -e "$GITHUB_WORKSPACE/.git" ]; then echo "missing=true" >> "$GITHUB_OUTPUT"; fi
    - if: steps.files.outputs.missing == 'true'
      uses: actions/checkout@v6
      with:
        token: ${{ inputs.token }}
        persist-credentials: false
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # With -I, Python imports nothing from the pull request's files.
    - name: Install Cortex
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "${PYTHON:-python3}" -I -m venv "$RUNNER_TEMP/cortex"
        bin=$([ -d "$RUNNER_TEMP/cortex/Scripts" ] && echo Scripts || echo bin)
        "$RUNNER_TEMP/cortex/$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Review the pull request
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FAIL_ON: ${{ inputs.fail-on }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        temp=$(cd "$RUNNER_TEMP" && pwd)
        PATH="$temp/cortex/bin:$temp/cortex/Scripts:$PATH"
        cortex ci --fail-on "$FAIL_ON"
