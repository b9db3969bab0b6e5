- id: privnb-scrub
  name: Scrub notebooks
  description: Remove outputs, execution counts and widget state.
  entry: privnb scrub
  language: python
  files: \.ipynb$

- id: privnb-check
  name: Check notebooks for data
  description: Fail on any output or, given `--against DATA` in args, on values from that file.
  entry: privnb scrub --check
  language: python
  files: \.ipynb$
  require_serial: true  # the data is read once
