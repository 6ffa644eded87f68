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
  check:
    runs-on: ubuntu-24.04
    # The oldest system that Cistern supports. --init reaps the servers that tests leave to it.
    container:
      image: debian:12
      options: --init
    timeout-minutes: 90
    env:
      CCACHE_DIR: /tmp/ccache
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - name: Trust the checkout, which another user owns
        run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
