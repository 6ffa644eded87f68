#ifndef CISTERN_TESTS_END_TO_END_DOCTOR_VERDICTS_H_
#define CISTERN_TESTS_END_TO_END_DOCTOR_VERDICTS_H_

#include <gmock/gmock.h>

#include <string>

#include "tests/end_to_end/programs/printed.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {

inline ProcessResult Problems(const CisternProcess& cistern) {
  return cistern.Ctl({"doctor", "--failures"});
}

// For Problems(). `detail` is a regular expression, to be found on the step's line.
inline auto FailsAt(const std::string& step, const std::string& detail) {
  return Prints(testing::ContainsRegex(" " + step + " +FAILED [^\n]*" + detail), 1);
}
inline auto WarnsAt(const std::string& step, const std::string& detail) {
  return Prints(testing::ContainsRegex(" " + step + " +warning [^\n]*" + detail), 0);
}
inline auto FindsNoProblem() { return Prints("no problem found\n"); }

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_DOCTOR_VERDICTS_H_
