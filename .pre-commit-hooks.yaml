- id: derive
  name: derive
  description: Check the mathematics in Markdown, LaTeX and notebooks.
  entry: derive check --force-exclude
  language: python
  files: (?i)\.(md|markdown|mdx|qmd|rmd|tex|ltx|latex|ipynb)$
  # One run sees every file, so it shares them among the cores itself and reports each step once.
  require_serial: true
