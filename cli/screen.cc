#include "cli/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/console.h"
#include "cli/text/escape.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

// The alternate screen, with the cursor hidden.
constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l";
constexpr std::string_view kLeaveScreen = "\x1b[?25h\x1b[?1049l";
constexpr std::array kEndingSignals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

termios settings_before_screen;

// Safe in a signal handler.
void RestoreTerminal() {
  tcsetattr(STDIN_FILENO, TCSANOW, &settings_before_screen);
  std::ignore = write(STDOUT_FILENO, kLeaveScreen.data(), kLeaveScreen.size());
}

void RestoreTerminalAndEnd(int signal) {
  RestoreTerminal();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

winsize WindowSize() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  // A terminal in a container may not have been told its size.
  return window.ws_row > 0 && window.ws_col > 0 ? window : winsize{.ws_row = 24, .ws_col = 80};
}

}  // namespace

Screen::Screen() {
  tcgetattr(STDIN_FILENO, &settings_before_screen);
  for (const int signal : kEndingSignals) std::signal(signal, RestoreTerminalAndEnd);
  termios settings = settings_before_screen;
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  // Ctrl-Z would leave the user's shell on this screen.
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  Print(kEnterScreen);
}

Screen::~Screen() {
  for (const int signal : kEndingSignals) std::signal(signal, SIG_DFL);
  RestoreTerminal();
}

size_t Screen::columns() const { return WindowSize().ws_col; }

void Screen::Draw(const std::string& lines) {
  const winsize window = WindowSize();
  std::vector<std::string> rows = absl::StrSplit(absl::StripSuffix(lines, "\n"), '\n');
  if (rows.size() > window.ws_row) {
    rows[window.ws_row - 1] = fmt::format("({} more lines)", rows.size() - window.ws_row + 1);
  }
  rows.resize(window.ws_row);
  std::string frame;
  for (size_t i = 0; i < rows.size(); ++i) {
    frame += fmt::format("\x1b[{}H\x1b[K{}", i + 1, Clip(rows[i], window.ws_col));
  }
  Print(frame);
}

bool Screen::WaitForQuit(Duration time) {
  const auto end = std::chrono::steady_clock::now() + time;
  for (Duration left = time; left > Duration::zero();
       left = end - std::chrono::steady_clock::now()) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::min<Duration>(left, std::chrono::hours(1)));
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, static_cast<int>(wait.count())) <= 0) continue;
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q') return true;
  }
  return false;
}

}  // namespace cistern::cli
