#include "redis/url.h"
#include "tests/fuzz/fuzz.h"

void cistern::test::Fuzz(std::string_view input) {
  if (const auto address = redis::ParseAddress(input); address.ok()) {
    Require(redis::ParseAddress(address->ToString()) == address, "an address reads back");
  }
  const auto url = redis::ParseUrl(input);
  if (!url.ok()) return;
  Require(url->database >= 0, "the database is not negative");
  if (!url->address.socket_path.empty()) return;
  const auto again = redis::ParseUrl(url->address.ToString());
  Require(again.ok() && again->address == url->address, "a URL's address reads back");
}
