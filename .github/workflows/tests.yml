name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y oclgrind
      - run: bash .ci/run
      - run: python packaging/start.py bundle
      - run: dist/shrinklab/shrinklab run ista

  # These runners have no OpenCL device, so a CPU driver comes from conda-forge.
  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-latest
            driver: intel-opencl-rt
          - os: macos-latest
            driver: pocl
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: shrinklab
          create-args: python=3.12 pip pyopencl ${{ matrix.driver }}
      - run: python -m pip install --editable ".[test]"
      - run: shrinklab devices
      - run: python -m pytest -q
        env:
          SHRINKLAB_DEVICE: cpu
