name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # Debian's package sources serve the libraries for the Arm cross-build too, and Ubuntu's do not.
    container:
      image: debian:12
      options: --privileged # for the tests that need user namespaces
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates curl git python3

      - uses: actions/checkout@v4

      # The tests take their Pythons and NVIDIA's user-mode driver from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - run: .ci/run
