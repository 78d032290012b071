name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # .ci/run installs Debian 12's packages by name. The tests of child processes need an init.
    container:
      image: rust:1.95-bookworm
      options: --init
    steps:
      - name: Install Python and PostgreSQL's programs
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends \
            postgresql python-is-python3 python3-pip python3-venv

      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Let root use the runner's checkout
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22

      # tests/lint-delivery installs its linters with this.
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none

      - run: .ci/run
