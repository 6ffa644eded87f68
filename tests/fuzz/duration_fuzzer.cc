#include "service/config/syntax/scalars.h"
#include "tests/fuzz/fuzz.h"

void cistern::test::Fuzz(std::string_view input) {
  const auto duration = service::ParseDuration(input);
  if (!duration.ok()) return;
  Require(*duration >= kOff && *duration <= service::kMaxDuration, "a duration is in range");
}
