#ifndef CISTERN_CLI_FAILURE_H_
#define CISTERN_CLI_FAILURE_H_

#include <stdexcept>

namespace cistern::cli {

enum class ExitCode {
  kDone = 0,
  kNo = 1,  // A miss, or a failed condition or diagnosis.
  kBadUsage = 2,
  kFailed = 3,
};

inline ExitCode DoneIf(bool condition) { return condition ? ExitCode::kDone : ExitCode::kNo; }

// A command that cannot go on throws. This exception ends the program with kBadUsage, and any other
// with kFailed.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_FAILURE_H_
