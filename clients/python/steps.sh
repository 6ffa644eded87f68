# shellcheck shell=bash disable=SC2154 # clients/steps.sh and its callers set the variables.

build() {
  scripts/install-packages python3-{grpcio,protobuf,redis,hiredis}
  rm -rf "$out/cistern" && cp -r clients/python/src/cistern "$out"
  local python=(env "PYTHONPATH=$out" /usr/bin/python3)
  launcher python-example "${python[@]}" "$root/examples/clients/python/example.py"
  launcher python-driver "${python[@]}" "$root/clients/python/conformance/driver.py"
  launcher asyncio-driver "$bin/python-driver" aio
  launcher python-bench "${python[@]}" "$root/bench/clients/python/bench.py" threads
  launcher asyncio-bench "${python[@]}" "$root/bench/clients/python/bench.py" tasks
}

# scripts/lint has Python's linter and type checker.
check() {
  scripts/generate-client-code --check python
  scripts/install-packages python3-{pip,setuptools,wheel}
  local current pip=(/usr/bin/python3 -m pip --quiet) offline=(--no-index --no-deps --no-build-isolation)
  current=$(scripts/conda-tools python-current python=3.14 grpcio protobuf django=6)/python

  cp -r clients/python "$outside/source"
  "${pip[@]}" wheel "${offline[@]}" --wheel-dir "$out/dist" "$outside/source"
  "${pip[@]}" install "${offline[@]}" --target "$outside/wheel" "$out"/dist/cistern-*.whl
  "${pip[@]}" install "${offline[@]}" --target "$outside/git" "git+file://$root#subdirectory=clients/python"
  expect_example env "PYTHONPATH=$outside/wheel" "$current" "$root/examples/clients/python/example.py"
  expect_example env "PYTHONPATH=$outside/git" /usr/bin/python3 "$root/examples/clients/python/example.py"

  with_cistern env "PYTHONPATH=$outside/wheel" "$current" -m unittest discover -s clients/python/tests
  conformance python-driver
  conformance asyncio-driver
  launcher current-driver env "PYTHONPATH=$outside/wheel" "$current" "$root/clients/python/conformance/driver.py"
  conformance current-driver calls setup faults
}
