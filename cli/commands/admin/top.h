#ifndef CISTERN_CLI_COMMANDS_ADMIN_TOP_H_
#define CISTERN_CLI_COMMANDS_ADMIN_TOP_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "cistern/v1/admin.pb.h"
#include "cli/commands/calls.h"

namespace cistern::cli {

// Turns a series of pool listings into the frames of `top`, with rates taken between each two.
class TopFrames {
 public:
  using Answers = std::vector<Answer<v1::ListPoolsResponse>>;

  // Errors are wrapped at `columns`, since their cause comes last.
  std::string Next(const Answers& answers, std::chrono::steady_clock::time_point now,
                   size_t columns = SIZE_MAX);

 private:
  // Address, cache, node and lane.
  using PoolKey = std::tuple<std::string, std::string, std::string, std::string>;

  std::map<PoolKey, v1::Pool> previous_;
  std::chrono::steady_clock::time_point previous_time_;
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_ADMIN_TOP_H_
