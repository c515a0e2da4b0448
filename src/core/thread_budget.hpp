#pragma once

#include <cstdint>
#include <functional>

namespace trainyard {

/// The threads that a program may keep busy.
class ThreadBudget {
 public:
  virtual ~ThreadBudget() = default;

  /// How many have nothing to do now.
  virtual uint32_t idle() const = 0;

  /// Has one of them call `work`, after what is waiting now.
  virtual void run_last(std::function<void()> work) = 0;
};

}  // namespace trainyard
