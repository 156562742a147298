- uses: actions/checkout@v6
  with:
    persist-credentials: false
# A workflow can name an action only by a fixed place on GitHub. No pull request can write in .git.
- name: Fetch Cortex's action
  run: |
    if [ -z "$CORTEX_GIT_URL" ]; then
      echo "::error::Set CORTEX_GIT_URL to Cortex's git URL, in this workflow or as a repository variable."
      exit 1
    fi
    [[ "${CORTEX_GIT_URL#git+}" =~ ^([a-z]+://[^/]*/[^@#]*)(@([^#]*))?(#subdirectory=(.*))?$ ]]
    git init --quiet .git/cortex-source
    git -C .git/cortex-source fetch --quiet --depth=1 "${BASH_REMATCH[1]}" "${BASH_REMATCH[3]:-HEAD}"
    mkdir .git/cortex-action
    git -C .git/cortex-source archive "FETCH_HEAD:${BASH_REMATCH[5]}" | tar -x -C .git/cortex-action
- uses: ./.git/cortex-action
