# What a stock runner can do. It has no CUDA toolkit, so .ci/run cannot run here: the tests that
# need a vendor's package skip, and the archives carry PTX but no nvcc image.
name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  release-and-test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2

      - name: Install what the tests of the packages use
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends \
            mandoc python3-jsonschema qemu-user zsh
          micromamba create -y -q -p "$PWD/build-tools" -c conda-forge cmake=3.16
          echo "GPUVET_OLD_CMAKE=$PWD/build-tools/bin/cmake" >>"$GITHUB_ENV"

      - run: scripts/release

      # With CI set, a test that lacks something fails instead of skipping.
      - name: Test the releases, skipping nothing
        run: scripts/test -R 'release|install|schema'
      - name: Test the rest
        run: env -u CI scripts/test -E 'release|install|schema'

      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error
