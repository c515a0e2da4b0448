#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace trainyard {

/// Another program, in a process group of its own. Whatever is left of that group ends with this object.
class ChildProcess {
 public:
  /// The descriptor on which the child finds `replies`.
  static constexpr int reply_descriptor = 3;

  /// Looks `arguments[0]` up on the PATH, and adds `variables` (NAME=VALUE) to its environment. Its standard
  /// output joins our standard error. Throws std::system_error.
  ChildProcess(std::vector<std::string> arguments, std::vector<std::string> variables, int input,
               int replies);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Absent while it runs; 128 and the signal if one ended it.
  std::optional<int> exit_status();

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace trainyard
