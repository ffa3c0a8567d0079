site_name: lossary
site_description: Loss functions and metrics, with formulas, pictures and their names in other libraries.
hooks: [hook.py]

theme:
  name: material
  custom_dir: theme
  font: false
  logo: assets/lossary/logo.svg
  favicon: assets/lossary/logo.svg
  features: [navigation.tabs, navigation.tabs.sticky, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: {icon: material/weather-sunny, name: Switch to light mode}

extra:
  generator: false
extra_css: [assets/lossary/site.css, assets/lossary/charts.css]
extra_javascript:
  - {path: assets/lossary/site.js, type: module}

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

# Only for its index of the manual, which the lookup page reads.
plugins: [search]

exclude_docs: |
  *.py
  __pycache__/
not_in_nav: /measures/
validation:
  omitted_files: warn
  anchors: warn

nav:
  - Lookup: index.md
  - Compare: compare.md
  - Choose: choose.md
  - Names: names.md
  - Manual:
      - first-evaluation.md
      - weights.md
      - classes.md
      - classification-measures.md
      - resampling.md
      - curves.md
      - tuning.md
      - uncertainty.md
      - reports.md
      - lookup.md
      - command-line.md
      - files.md
      - large-data.md
      - training.md
      - from-mlj.md
      - from-scikit-learn.md
      - adding-a-measure.md
      - site.md
      - api.md
      - performance.md
      - architecture.md
