- id: postil
  name: postil check
  description: Judge the staged change against the repository's notes and history. Needs postil on PATH.
  entry: postil check --staged --quiet
  language: system
  pass_filenames: false
  always_run: true
  # Also shows the findings that do not block.
  verbose: true
