#ifndef CISTERN_TESTS_END_TO_END_PROGRAMS_PRINTED_H_
#define CISTERN_TESTS_END_TO_END_PROGRAMS_PRINTED_H_

#include <gmock/gmock.h>

#include "tests/support/process.h"

namespace cistern::test {

// Matchers of a ProcessResult. Each takes a string or a matcher of one.
template <typename Text>
auto Prints(const Text& out, int exit_status = 0) {
  return testing::AllOf(testing::Field("exit_status", &ProcessResult::exit_status, exit_status),
                        testing::Field("out", &ProcessResult::out, out));
}

template <typename Text>
auto Complains(const Text& err, int exit_status) {
  return testing::AllOf(Prints("", exit_status), testing::Field("err", &ProcessResult::err, err));
}

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_PROGRAMS_PRINTED_H_
