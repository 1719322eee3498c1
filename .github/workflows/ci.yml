name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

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

  full:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        part: [slow, random, hub, git, pythons, corpus]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - run: .ci/full ${{ matrix.part }}
