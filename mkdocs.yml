site_name: Cortex
site_description: A governed, versioned catalogue of the instruction files that AI agents run on
docs_dir: site/docs
site_dir: build/site
strict: true

theme:
  name: material
  custom_dir: site/theme
  font: false
  logo: catalogue/static/logo.svg
  favicon: catalogue/static/logo.svg
  features: [content.code.copy, navigation.sections, navigation.tabs, navigation.footer]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      toggle: {icon: octicons/moon-16, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      toggle: {icon: octicons/sun-16, name: Switch to light}

# The catalogue's own templates and files are in the theme's folder, and the plugin places them.
exclude_docs: /cortex/

plugins:
  - search
  - cortex:
      title: Starter catalogue

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  anchors: warn
  nav:
    omitted_files: info

nav:
  - Manual:
      - index.md
      - quick-start.md
      - concepts.md
      - Catalogue:
          - formats.md
          - versioning.md
          - powers.md
          - gate.md
          - checks.md
          - maintainers.md
          - consumers.md
          - targets.md
          - audit.md
          - search.md
          - divergence.md
          - site.md
      - Agents at work:
          - agents.md
          - memory.md
          - governance.md
          - missions.md
          - learning.md
          - servers.md
      - Reference:
          - command-line.md
          - python.md
          - reference/commands.md
          - reference/terms.md
          - reference/dialects.md
          - reference/fields.md
          - reference/rules.md
          - reference/hosts.md
          - reference/settings.md
          - reference/codes.md
          - reference/moves.md
          - reference/tools.md
          - reference/limits.md
          - reference/methods.md
      - speed.md
      - faults.md
      - contributing.md
