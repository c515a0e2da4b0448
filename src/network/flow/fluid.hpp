#pragma once

#include <vector>

#include "network/flow/demand.hpp"
#include "network/flow/fitting_queue.hpp"

namespace trainyard::flow {

/// A phase under way, slowed by the queues on its links. A loop takes its round trip, queues included, for
/// each window of packets, and the phase is as slow as its slowest loop.
class Fluid {
 public:
  /// Begins a phase that meets no queue. `demand` must outlive the phase.
  void reset(const Demand& demand, double slots);

  const Demand& demand() const { return *demand_; }

  /// Changes the queue that it meets on one of its links. An infinite one starves it.
  void change_delay(const Phase::Load& load, double from, double to);

  /// The time of the whole phase behind its present queues.
  double needs() const;

  /// How it would answer a queue on a link where it now meets none. Its loops differ in that, so it takes the
  /// one that `likely_queue` holds back most.
  Response response(const Phase::Load& load, double likely_queue);

 private:
  void prepare_loops();

  const Demand* demand_ = nullptr;
  double slots_ = 0;
  uint32_t queues_ = 0;
  uint32_t starving_ = 0;
  std::vector<double> trips_;  ///< By loop; empty until it first meets a queue.
  /// A knock-out tournament of the loops' times, with the loops in its second half and the longest at 1.
  std::vector<double> times_;
};

}  // namespace trainyard::flow
