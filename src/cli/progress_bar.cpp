#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "cli/text.hpp"

namespace trainyard {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(double share_done, const std::string& detail) {
  if (!on_terminal_) return;
  constexpr size_t width = 20;
  const double share = std::clamp(share_done, 0.0, 1.0);
  const double elapsed = elapsed_.seconds();
  const std::string left =
      share > 0 ? fmt::format("about {} left, ", readable_seconds(elapsed * (1 - share) / share)) : "";
  const std::string line =
      fmt::format("[{:{}}] {:3.0f}%  {}{}", std::string(static_cast<size_t>(share * width), '#'), width,
                  100 * share, left, detail);
  fmt::print(stderr, "{}{}", erase_line, line.substr(0, terminal_columns() - 1));
  drawn_ = true;
}

void ProgressBar::clear() {
  if (drawn_) std::fputs(erase_line, stderr);
  drawn_ = false;
}

}  // namespace trainyard
