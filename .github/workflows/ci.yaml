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
  # The jobs are whatever is in .ci/stages.
  list:
    runs-on: ubuntu-24.04
    outputs:
      stages: ${{ steps.list.outputs.stages }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        working-directory: .ci/stages
        run: echo "stages=$(jq -cn '$ARGS.positional' --args -- *)" >>"$GITHUB_OUTPUT"

  stage:
    needs: list
    name: ${{ matrix.stage }}
    strategy:
      fail-fast: false
      matrix:
        stage: ${{ fromJSON(needs.list.outputs.stages) }}
    runs-on: ubuntu-24.04
    # The oldest system that Cistern supports. --init reaps the servers that tests leave to it.
    container:
      image: debian:12
      options: --init
    timeout-minutes: 45
    env:
      CCACHE_DIR: /tmp/ccache
      STAGE: ${{ matrix.stage }}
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
          key: ccache-${{ matrix.stage }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.stage }}-
      - run: .ci/run "$STAGE"

  # One name for branch protection to require, whatever the stages are.
  check:
    needs: stage
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    steps:
      - run: test '${{ needs.stage.result }}' = success
