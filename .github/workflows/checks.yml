name: Checks

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

env:
  DO_NOT_TRACK: "1"
  HF_HUB_DISABLE_TELEMETRY: "1"

jobs:
  quick:
    name: The README's test command, and the released manual
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the released manual is read from history
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python3 -m venv .venv && .venv/bin/pip install -qc constraints.txt nox uv && .venv/bin/nox -j 3
      - run: .venv/bin/nox -s "area(promise)"

  all:
    name: Every check
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    # Debian, because Ubuntu's Chromium is a snap. --init reaps the servers that tests kill, and
    # --privileged lets them make a network that has only loopback.
    container:
      image: python:3.11-bookworm
      options: --init --privileged --shm-size 2g
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2 # for MinIO and the newer Pythons
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
