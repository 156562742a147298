# The hook of .pre-commit-hooks.yaml, run from this checkout's code rather than a pinned commit's.
# "make test" makes the environment; ".venv/bin/pre-commit install" then turns the hook on.
repos:
  - repo: local
    hooks:
      - id: cortex-validate
        name: Cortex checks the catalogue
        language: system
        entry: .venv/bin/cortex validate --staged
        args: [--since, HEAD]
        always_run: true
        pass_filenames: false
