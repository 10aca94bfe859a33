name: Release

on:
  push:
    tags: ["v*"]
  # Builds and checks the archives, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal
          rustup default stable
      - name: Install tmux
        if: runner.os == 'macOS'
        run: brew install tmux
      - name: Check that the tag is the crate's version
        if: github.ref_type == 'tag'
        run: |
          package=$(cargo pkgid)
          test "v${package##*[#@]}" = "$GITHUB_REF_NAME"
      - name: Build the archive and use it
        run: scripts/check-release archive
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*.tar.gz*
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Publish, with this version's part of the changelog
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v version="${GITHUB_REF_NAME#v}" '/^## / { on = $2 == version; next } on' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/*
