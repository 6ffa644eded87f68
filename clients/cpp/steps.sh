# shellcheck shell=bash disable=SC2154 # clients/steps.sh and its callers set the variables.

build() {
  local programs=${PROGRAMS_DIR:-$root/build/release/bin}
  [[ -v PROGRAMS_DIR ]] || scripts/build cistern-{example,conformance-driver,client-bench}
  launcher cpp-example "$(realpath "$programs")/cistern-example"
  launcher cpp-driver "$(realpath "$programs")/cistern-conformance-driver"
  launcher cpp-bench "$(realpath "$programs")/cistern-client-bench"
}

# scripts/lint and scripts/test cover this library, and `.ci/run package` installs it.
check() {
  expect_example "$bin/cpp-example"
  conformance cpp-driver
}
