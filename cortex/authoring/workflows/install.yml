- uses: actions/setup-python@v6
  with:
    python-version: "3.12"
# From git, never by name: on a package index, that name may be someone else's.
- name: Install Cortex
  run: |
    if [ -z "$CORTEX_GIT_URL" ]; then
      echo "::error::Set CORTEX_GIT_URL to Cortex's git URL, in this workflow or as a repository variable."
      exit 1
    fi
    pip install "git+${CORTEX_GIT_URL#git+}"
