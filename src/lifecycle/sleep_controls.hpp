#pragma once

#include <optional>

#include "core/time.hpp"

namespace trainyard {

/// What fast-forward can do to a job.
class SleepControls {
 public:
  virtual ~SleepControls() = default;

  /// Its processes stop before `iteration`; without one, an earlier hold is lifted.
  virtual void hold(std::optional<uint64_t> iteration) = 0;

  /// Its held processes go on, `skipped` iterations and `delay` later.
  virtual void resume(uint64_t skipped, Time delay) = 0;

  /// Asks for `FastForward::alarm` at `at`.
  virtual void set_alarm(Time at) = 0;
};

}  // namespace trainyard
