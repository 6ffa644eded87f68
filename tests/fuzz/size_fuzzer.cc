#include <string>

#include "service/config/syntax/scalars.h"
#include "tests/fuzz/fuzz.h"

void cistern::test::Fuzz(std::string_view input) {
  const auto size = service::ParseSize(input);
  if (const auto integer = service::ParseInteger(input); integer.ok() && *integer >= 0) {
    Require(size.ok() && *size == *integer, "a whole number is that many bytes");
  }
  if (!size.ok()) return;
  Require(*size >= 0 && *size <= service::kMaxSize, "a size is in range");
  Require(service::ParseSize(std::to_string(*size)) == size, "a size reads back");
}
