#include "service/lifecycle/host.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <csignal>

#include "absl/time/time.h"

namespace cistern::service {
namespace {

sigset_t HeldSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  return signals;
}

}  // namespace

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void HoldSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  const sigset_t signals = HeldSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Signal WaitForSignal(Duration limit) {
  const sigset_t signals = HeldSignals();
  const timespec timeout = absl::ToTimespec(absl::FromChrono(limit));
  const int number = sigtimedwait(&signals, nullptr, &timeout);
  if (number < 0) return Signal::kNone;
  return number == SIGHUP ? Signal::kReload : Signal::kStop;
}

}  // namespace cistern::service
