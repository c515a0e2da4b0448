#pragma once

#include <string>

#include "core/stopwatch.hpp"

namespace trainyard {

/// A line on the standard error that shows how far work has come and how long is left. It draws only on a
/// terminal, and leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(double share_done, const std::string& detail);
  void clear();

 private:
  Stopwatch elapsed_;
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace trainyard
