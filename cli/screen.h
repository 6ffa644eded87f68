#ifndef CISTERN_CLI_SCREEN_H_
#define CISTERN_CLI_SCREEN_H_

#include <cstddef>
#include <string>

#include "cli/text/units.h"

namespace cistern::cli {

// Takes over the terminal for a live view, and puts it back when destroyed or when a signal ends
// the program. Requires that stdin and stdout are the terminal, and that there is only one Screen.
class Screen {
 public:
  Screen();
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  size_t columns() const;

  // Replaces what is shown with `lines`, which are escaped, cut to the window's size.
  void Draw(const std::string& lines);

  // Waits for `time`. Returns true at once if the user presses q or the terminal is gone.
  bool WaitForQuit(Duration time);
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_SCREEN_H_
