# shellcheck shell=bash
# What scripts/build-clients and scripts/test-clients share. Each clients/LANGUAGE/steps.sh defines
# `build` and `check`, which run from the repository's root.

root=$PWD
bin=$root/build/clients/bin

# Takes a step's name, and the languages; none means all.
each_language() {
  local step=$1 language
  shift
  (($# > 0)) || set -- python java go node cpp
  for language; do
    if [[ ! -f clients/$language/steps.sh ]]; then
      echo "no language is named '$language'; there are python, java, go, node and cpp" >&2
      exit 2
    fi
    echo "--- $step $language" >&2
    out=$root/build/clients/$language
    mkdir -p "$out" "$bin"
    # shellcheck source=/dev/null
    source "clients/$language/steps.sh"
    "$step"
  done
}

# Writes the program $bin/$1, which runs the other words and then its own arguments.
launcher() {
  local words=("${@:2}")
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "${words[*]@Q}" >"$bin/$1"
  chmod +x "$bin/$1"
}

suite() {
  PYTHONPATH=$root/clients:$root/tests/deploy /usr/bin/python3 -m "$@"
}

# Runs a command with CISTERN_ADDRESS naming a new Cistern in front of a new Redis.
with_cistern() {
  suite conformance.with_cistern "$@"
}

# Takes the command of a build of examples/clients, which must store and load its values.
expect_example() {
  local printed
  # shellcheck disable=SC2016 # The inner shell has the address.
  printed=$(with_cistern bash -c 'cd / && "$@" "$CISTERN_ADDRESS"' - "$@")
  diff <(echo "$printed") <(printf '%s\n' hello teapot)
}

# Takes a driver's name, and the parts of the suite to run; none means all. Most of their time is
# spent waiting, so they run side by side.
conformance() {
  local parts=("${@:2}")
  ((${#parts[@]} > 0)) || parts=(calls sending setup loading faults footprint)
  echo "--- conformance $1" >&2
  printf 'conformance.test_%s\n' "${parts[@]}" |
    CISTERN_DRIVER=$bin/$1 PYTHONPATH=$root/clients:$root/tests/deploy \
      xargs --max-args=1 --max-procs=3 /usr/bin/python3 -m unittest
}
