#pragma once

#include <caf/fwd.hpp>

#include "core/thread_budget.hpp"

namespace trainyard {

/// The threads of CAF's work-stealing scheduler. An actor that wants to give way uses `run_last`, since a
/// message to itself would not let others go first.
class ThreadPool : public ThreadBudget {
 public:
  /// An actor that has worked for this long gives way to those that wait. Shorter slices would balance the
  /// load no better, and each refills the processor's cache.
  static constexpr double slice_seconds = 0.02;

  virtual uint32_t size() const = 0;

  /// Whether some actor waits for a thread.
  virtual bool has_waiting_work() const = 0;
};

/// Makes a ThreadPool the system's scheduler.
void use_thread_pool(caf::actor_system_config& config, uint32_t threads);

ThreadPool& pool_of(caf::actor_system& system);

}  // namespace trainyard
