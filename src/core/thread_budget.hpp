#pragma once

#include <cstdint>

namespace trainyard {

/// The threads that a program may keep busy. Work that brings helper threads borrows their places here.
class ThreadBudget {
 public:
  virtual ~ThreadBudget() = default;

  /// Takes up to `count` places that are idle now, and returns how many. It never waits.
  virtual uint32_t borrow(uint32_t count) = 0;

  virtual void give_back(uint32_t count) = 0;
};

}  // namespace trainyard
