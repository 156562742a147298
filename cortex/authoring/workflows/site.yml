# Publishes the catalogue's site. Written by "cortex init --ci github".
# In Settings > Pages, set the source to GitHub Actions. A private repository's site may be public.
name: Cortex site%SUFFIX%

# The bump's own push starts no workflow, so this one waits for the bump to end.
on:
  workflow_run:
    workflows: [Cortex bump%SUFFIX%]
    types: [completed]
    branches: [%BRANCH%]
  workflow_dispatch:

permissions: {}

concurrency:
  group: pages

env:
  CORTEX_GIT_URL: %URL%

jobs:
  build:
    if: ${{ github.event_name != 'workflow_run' || github.event.workflow_run.conclusion == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      %INSTALL%
      - uses: actions/checkout@v6
        with:
          ref: %BRANCH%
          fetch-depth: 0
          persist-credentials: false
      - name: Build the site
        working-directory: %FOLDER%
        run: cortex site build --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
