# Builds an archive and a wheel for each platform, tries them there, and only then attaches them to
# a draft release. Run by hand on a branch, it stops before the draft. It publishes to no index.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    name: Build on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Check that the tag names the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      # The container's glibc 2.28 is the oldest that the files will run on. It borrows our Rust.
      - name: Build in a container
        if: runner.os == 'Linux'
        run: |
          docker run --rm \
            --volume "$PWD:/source" --workdir /source \
            --volume "$(rustc --print sysroot):/rust:ro" \
            --env MATURIN_PEP517_ARGS='--compatibility manylinux_2_28' \
            almalinux:8 bash -ec '
              dnf install --assumeyes gcc gzip python3.12 python3.12-pip
              python3.12 -m venv /python
              PATH=/rust/bin:/python/bin:$PATH .github/scripts/build-release dist'

      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        if: runner.os != 'Linux'
        with:
          python-version: "3.13"

      - name: Build
        if: runner.os != 'Linux'
        env:
          MACOSX_DEPLOYMENT_TARGET: "11.0"
        run: .github/scripts/build-release dist

      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error
          retention-days: 7

  try:
    name: Try on ${{ matrix.runner }}, Python ${{ matrix.python }}
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: ["3.10", "3.14"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          sparse-checkout: |
            .github/scripts
            docs/examples

      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}

      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: ${{ matrix.runner }}
          path: dist

      - name: Use the archive and the wheel, with no Rust on the PATH
        run: .github/scripts/try-release dist

  draft:
    name: Draft the release
    needs: try
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true

      - name: Join the checksums
        working-directory: dist
        run: |
          cat -- *.sha256 > SHA256SUMS
          rm -- *.sha256
          sha256sum --check --strict SHA256SUMS

      # A second run replaces a draft's files, and never those of a published release.
      - name: Attach the files to a draft
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          if ! is_draft=$(gh release view "$TAG" --json isDraft --jq .isDraft); then
            gh release create "$TAG" dist/* --draft --verify-tag --title "gavel ${TAG#v}" --notes ''
          elif [[ $is_draft == true ]]; then
            gh release upload "$TAG" dist/* --clobber
          else
            echo "::error::$TAG is already published"
            exit 1
          fi
