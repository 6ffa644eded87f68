// Usage: cistern-example ADDRESS

#include <chrono>
#include <iostream>

#include "cistern/client/client.h"

int main(int argc, char** argv) {
  using std::chrono::minutes;
  if (argc != 2) return 2;

  // value() throws if the call failed.
  const auto cache = cistern::client::Client::Make(argv[1], {.prefix = "shop:"}).value();
  cache->Set("greeting", "hello", {.ttl = minutes(1)}).Then([](const absl::StatusOr<bool>& stored) {
    if (!stored.ok()) std::cerr << stored.status() << '\n';
  });
  const auto greeting = cache->Get("greeting").Wait().value();  // Empty for a miss.
  const auto load = [] { return cistern::client::Value("teapot"); };
  const auto product = cache->GetOrLoad("product:7", load, {.ttl = minutes(5)}).value();

  std::cout << greeting.value_or("") << '\n' << product.value_or("") << '\n';
}
