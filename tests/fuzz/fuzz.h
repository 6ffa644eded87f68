#ifndef CISTERN_TESTS_FUZZ_FUZZ_H_
#define CISTERN_TESTS_FUZZ_FUZZ_H_

// Included once by each fuzzer, which then defines cistern::test::Fuzz.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace cistern::test {

// Tries one input. A crash or a broken promise is a finding.
void Fuzz(std::string_view input);

inline void Require(bool kept, const char* promise) {
  if (kept) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

}  // namespace cistern::test

// NOLINTNEXTLINE(misc-definitions-in-headers): each program is one source file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cistern::test::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#endif  // CISTERN_TESTS_FUZZ_FUZZ_H_
