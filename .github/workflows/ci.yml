name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:
  workflow_call:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: pipx run build --wheel
      - run: pipx run twine check --strict dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: dist/*.whl

  check:
    needs: wheel
    runs-on: ubuntu-latest
    timeout-minutes: 25
    strategy:
      fail-fast: false
      matrix:
        command:
          - npm run lint
          - npm run test:engine
          - npm run test:python
          - npm run test:ui -- --shard 1/2
          - npm run test:ui -- --shard 2/2
          - scripts/test-install wheel
          - .ci/full slow
    env:
      NBWARDEN_WHEEL: dist
      # A change is judged on the same cases each time, and the nightly run tries others.
      NBWARDEN_SEED: 1
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: dist
      - run: scripts/setup --tests
      - run: ${{ matrix.command }}

  portable:
    needs: wheel
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.11'
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: dist
      - run: python -m pip install dist/*.whl -r requirements-portable.txt
      # The runner has Node, to which the launcher would fall back in silence.
      - name: Check that the command line runs on Deno
        run: python -c 'from nbwarden import runtime; print(runtime.deno_command())'
      - run: python -m pytest -q --portable

  full:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' || github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Every part but the corpus, which is not in this repository.
        part: [slow, random, hub, beside, wheel, git, pythons]
    env:
      NBWARDEN_WHEEL: dist
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: dist
      - run: .ci/full ${{ matrix.part }}
