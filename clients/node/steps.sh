# shellcheck shell=bash disable=SC2154 # clients/steps.sh and its callers set the variables.

build() {
  command -v npm >/dev/null || scripts/install-packages nodejs npm
  (cd clients/node && { [[ node_modules -nt package-lock.json ]] || npm ci --silent; } && npm run --silent build)
  # A program finds a package in the node_modules beside it.
  mkdir -p "$out/node_modules"
  ln -sfn "$root/clients/node" "$out/node_modules/cistern-client"
  ln -sfn "$root"/clients/node/node_modules/{ioredis,@grpc} "$out/node_modules"
  cp examples/clients/node/example.mjs bench/clients/node/bench.mjs "$out"
  launcher node-example node "$out/example.mjs"
  launcher node-driver node "$root/clients/node/conformance/driver.mjs"
  launcher node-bench node "$out/bench.mjs"
}

check() {
  local tools=clients/node/node_modules/.bin programs=({examples,bench}/clients/node)
  npm --prefix clients/node run --silent lint
  "$tools/prettier" --config clients/node/package.json --check "${programs[@]}"
  "$tools/eslint" --config clients/node/eslint.config.mjs --max-warnings 0 "${programs[@]}"
  with_cistern npm --prefix clients/node run --silent test

  # npm cannot install one folder of a git repository.
  (cd clients/node && npm pack --silent --pack-destination "$out")
  mkdir "$outside/node" && cp examples/clients/node/example.mjs "$outside/node"
  npm --prefix "$outside/node" install --silent --ignore-scripts "$out"/cistern-client-*.tgz
  expect_example node "$outside/node/example.mjs"
  cp "$outside"/node/example.{mjs,mts}
  "$tools/tsc" --noEmit --strict --module node16 --target es2022 --types node \
    --typeRoots clients/node/node_modules/@types "$outside/node/example.mts"
  conformance node-driver
}
