- id: nbwarden-verify
  name: nbwarden verify
  description: Runs each changed notebook on a fresh kernel, under the guard.
  # The notebooks need the project's packages, so this is the project's own nbwarden.
  language: system
  entry: nbwarden verify --force-ignore
  files: (?i)\.ipynb$
  # nbwarden runs notebooks in parallel itself.
  require_serial: true
