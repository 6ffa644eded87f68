#ifndef CISTERN_BENCH_LOAD_REPORT_H_
#define CISTERN_BENCH_LOAD_REPORT_H_

#include <cstdint>
#include <map>
#include <string>

#include "bench/load/histogram.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::bench {

// What became of some operations.
struct Outcomes {
  struct Failure {
    int64_t count = 0;
    std::string first_message;
  };

  void Count(const v1::GetResponse& response);
  void Count(const v1::Result& result);
  void Fail(const v1::Error& error, int64_t count = 1);
  void Add(const Outcomes& other);
  int64_t failed() const;

  int64_t succeeded = 0;
  int64_t hits = 0;
  int64_t misses = 0;
  std::map<std::string, Failure> failures;  // By reason.
};

struct LoadReport {
  Outcomes outcomes;
  int64_t messages = 0;
  // Operations that came due at the fixed rate, and were still waiting for a turn at the end.
  int64_t unsent = 0;
  Duration elapsed{};
  // Of messages, failed ones too. At a fixed rate, from when each was due, not from when it left.
  Histogram latency;
};

// One line on the run so far, with the rate since `earlier`.
std::string FormatProgress(const LoadReport& earlier, const LoadReport& now);
std::string FormatLoadReport(const LoadReport& report);
std::string LoadReportToJson(const LoadReport& report);

}  // namespace cistern::bench

#endif  // CISTERN_BENCH_LOAD_REPORT_H_
