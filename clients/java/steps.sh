# shellcheck shell=bash disable=SC2154 # clients/steps.sh and its callers set the variables.

# Maven writes to its repository, so it gets one of its own, of links to Debian's.
maven() {
  cp -r --no-clobber --symbolic-link --dereference --no-target-directory /usr/share/maven-repo \
    "$out/repository"
  mvn --offline --quiet --batch-mode "-Dmaven.repo.local=$out/repository" "$@"
}

class_path() {
  printf '/usr/share/java/%s.jar:' grpc-{api,context,core,netty,protobuf,protobuf-lite,stub} \
    netty-{buffer,codec,codec-http,codec-http2,common,handler,handler-proxy,resolver,tcnative,transport} \
    protobuf guava error-prone-annotations gson perfmark-api
  echo "$1"
}

build() {
  scripts/install-packages default-jdk-headless maven junit4 protobuf-compiler{,-grpc-java-plugin} \
    libprotobuf-dev lib{grpc,protobuf,netty,guava,google-gson,perfmark,geronimo-annotation-1.3-spec}-java \
    libspring-{context,aop,expression}-java lib{animal-sniffer,surefire,exec-maven-plugin}-java \
    libnetty-tcnative-{java,jni} libmaven-{compiler,install,jar,resources}-plugin-java
  maven --file clients/java -DskipTests install
  local path
  path=$(class_path "$(echo "$root"/clients/java/target/cistern-client-*.jar):$out/classes")
  # Debian's jars name others that are not installed, which is all that -path leaves out.
  javac -Xlint:all,-path -Werror -cp "$path" -d "$out/classes" clients/java/conformance/*.java \
    {examples,bench}/clients/java/*.java
  # Debian's Netty needs this for TLS, and loads it only under this name.
  cp /usr/lib/*/jni/libnetty-tcnative.so "$out/libnetty_tcnative.so"
  launcher java-example java -cp "$path" Example
  # A heap of one size, so that a leak would fill it, and no cache of the resolver's answers.
  launcher java-driver java -XX:+UseSerialGC -Xms96m -Xmx96m -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1 \
    -Dsun.net.inetaddr.ttl=0 "-Djava.library.path=$out" -cp "$path" Driver
  launcher java-bench java -cp "$path" Bench
}

check() {
  local tools
  tools=$(scripts/conda-tools java-format google-java-format=1.35)
  git ls-files {.,examples,bench}'/clients/java/*.java' |
    CONDA_PREFIX=$tools/.. JAVA_HOME=$tools/../lib/jvm \
      xargs "$tools/google-java-format" --dry-run --set-exit-if-changed
  export -f maven
  out=$out with_cistern bash -c 'maven --file clients/java test'
  cp -r examples/clients/java "$outside"
  maven --file "$outside/java" compile
  expect_example java -cp "$(class_path "$(echo "$out"/repository/io/cistern/cistern-client/*/*.jar)"):$outside/java/target/classes" Example
  /usr/bin/python3 clients/java/conformance/jedis_page.py >"$outside/Page.java"
  with_cistern java -cp "$(class_path clients/java/target/classes)" "$outside/Page.java"
  conformance java-driver
}
