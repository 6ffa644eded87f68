# shellcheck shell=bash disable=SC2154 # clients/steps.sh and its callers set the variables.

# Debian's Go libraries are a GOPATH, not modules. The C resolver is the one that tests can replace.
go_in_path() {
  GO111MODULE=off GOFLAGS=-tags=netcgo GOPATH=$out:/usr/share/gocode /usr/bin/go "$@"
}

build() {
  # Left to itself, apt gives gRPC a Protobuf 1.3 that cannot read what protoc-gen-go writes.
  scripts/install-packages gcc golang-go golang-github-golang-protobuf-1-5-dev \
    golang-google-{grpc,protobuf}-dev golang-github-gomodule-redigo-dev
  rm -rf "$out/src" && mkdir -p "$out/src/cistern.invalid"
  cp -r clients/go "$out/src/cistern.invalid/client"
  go_in_path build -o "$bin/go-example" ./examples/clients/go
  go_in_path build -o "$bin/go-driver" cistern.invalid/client/conformance
  go_in_path build -o "$bin/go-bench" ./bench/clients/go
}

# Builds the example as a module that finds the library by `replace`. Debian's copies of the
# dependencies stand in for a module proxy.
install_as_module() {
  local module=$outside/go name
  mkdir -p "$module" && cp examples/clients/go/main.go "$module"
  printf 'module example\ngo 1.19\nreplace cistern.invalid/client => %s\n' "$1" >"$module/go.mod"
  for name in google.golang.org/{grpc,protobuf,genproto} github.com/golang/protobuf golang.org/x/{net,sys,text}; do
    mkdir -p "$outside/modules/$name" && cp -rL "/usr/share/gocode/src/$name/." "$outside/modules/$name"
    printf 'module %s\ngo 1.19\n' "$name" >"$outside/modules/$name/go.mod"
    echo "replace $name => $outside/modules/$name" >>"$module/go.mod"
  done
  (cd "$module" && GOFLAGS=-mod=mod GOPROXY=off /usr/bin/go build -o example . 2>&1 | sed '/^go: found/d')
}

check() {
  scripts/generate-client-code --check go
  diff /dev/null <(gofmt -d clients/go {examples,bench}/clients/go)
  go_in_path vet cistern.invalid/client/... ./{examples,bench}/clients/go
  export -f go_in_path
  out=$out with_cistern bash -c 'go_in_path test -count=1 -race cistern.invalid/client'
  git clone --quiet "file://$root" "$outside/clone"
  install_as_module "$outside/clone/clients/go"
  expect_example "$outside/go/example"
  conformance go-driver
}
