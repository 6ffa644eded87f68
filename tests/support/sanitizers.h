#ifndef CISTERN_TESTS_SUPPORT_SANITIZERS_H_
#define CISTERN_TESTS_SUPPORT_SANITIZERS_H_

namespace cistern::test {

// Whether the programs under test carry a sanitizer, which multiplies their time and memory.
#ifdef CISTERN_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SANITIZERS_H_
