# The configuration is packaged, for `lossary site`. Only its paths differ from here.
INHERIT: reference/site.yml
docs_dir: docs
hooks: [reference/hook.py]
theme:
  custom_dir: reference/theme
