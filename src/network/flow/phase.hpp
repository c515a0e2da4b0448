#pragma once

#include <vector>

#include "collectives/routed_plan.hpp"
#include "network/flow/link_number.hpp"

// Times that are doubles, here and in the rest of this folder, are in picoseconds.

namespace trainyard::flow {

/// A stage of a plan as one fluid, whose channels all advance in step. Its amounts are per packet of its
/// largest channel, so that it serves requests of any size.
struct Phase {
  /// A way round that data must go before more can follow: a window's round trip, or a chain of transfers
  /// that wait for each other. Queues along it slow the whole phase.
  struct Loop {
    double packets = 0;    ///< That pass through its window; 0 for a chain.
    double min_trips = 1;  ///< However few the packets.
    double round_trip = 0;
  };
  /// A trip round `loop` waits in a link's queue this many `times`.
  struct Crossing {
    uint32_t loop = 0;
    float times = 1;
  };
  struct Load {
    LinkId link = 0;
    uint32_t first_crossing = 0;
    uint32_t end_crossing = 0;
    LinkNumber number = 0;  ///< Of the link. Its communicator sets it.
    double busy = 0;        ///< The link's time.
  };

  std::vector<Load> loads;  ///< By rising link.
  std::vector<Loop> loops;
  std::vector<Crossing> crossings;

  const Channel* largest = nullptr;  ///< Null where switches aggregate.
  uint32_t rounds = 1;

  // For the time that it takes alone.
  double busiest = 0;       ///< The greatest load.
  double transit = 0;       ///< What a round takes beyond that: latencies, and storing and forwarding.
  double round_trip = 0;    ///< Of the window that holds it back most.
  double ring_busiest = 0;  ///< Rings overlap their rounds, so they also have the means along a ring.
  double ring_transit = 0;
  double hops = 0;       ///< Links crossed in all.
  double loop_hops = 0;  ///< The most links on which a loss can stall one place in a window.
};

/// `plan` must outlive the result.
std::vector<Phase> make_phases(const RoutedPlan& plan, const NetworkSettings& network,
                               const Topology& topology);

}  // namespace trainyard::flow
