- id: cortex-validate
  name: Cortex checks the catalogue
  description: Refuses a commit that adds an error to the catalogue. It changes no file.
  language: python
  entry: cortex validate --staged
  args: [--since, HEAD]
  # Deleting a file can break another, and pre-commit never names deleted files.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
