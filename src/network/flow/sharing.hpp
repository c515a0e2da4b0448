#pragma once

#include <span>
#include <vector>

#include "network/flow/demand.hpp"
#include "network/flow/fitting_queue.hpp"
#include "network/flow/link_table.hpp"

namespace trainyard::flow {

/// A phase under way.
struct Claim {
  Demand demand;
  uint32_t priority = 0;
  double duration = 0;  ///< The result: its whole time at the pace that it gets. Infinite if it is starved.
};

/// Shares links as windows do. A loop takes its round trip, queues included, for each window of packets; a
/// phase is as slow as its slowest loop; and a link's queue is the shortest at which its phases fit.
class Sharing {
 public:
  Sharing(const LinkTable& links, uint32_t slots) : links_(links), slots_(slots) {}

  /// Sets the durations of `claims`, which are in order of priority. Each priority gets what those before it
  /// leave.
  void share(std::span<Claim> claims);

 private:
  static constexpr uint32_t none = UINT32_MAX;

  struct Port {
    LinkNumber link = 0;
    uint32_t first_use = none;  ///< By the present priority.
    double free = 1;            ///< The share of its time that higher priorities leave.
    double wanted = 0;          ///< If nothing held its users back.
    double queue = 0;           ///< As a delay.
  };
  struct Use {
    const Phase::Load* load = nullptr;
    double busy = 0;
    uint32_t flow = 0;
    uint32_t next = none;  ///< Of the same port.
  };
  struct LoopState {
    double trips = 0;
    double duration = 0;
  };
  struct Flow {
    const Demand* demand = nullptr;
    double duration = 0;
    uint32_t first_loop = none;  ///< Until it meets a queue.
    uint32_t slowest_loop = none;
  };

  void share_level(std::span<Claim> claims, bool is_last);
  void add_uses(uint32_t flow, bool below_others);
  double utilisation(const Port& port) const;

  /// Gives `port` the queue that fits, and says whether it had another.
  bool fit_queue(Port& port);
  Response withdraw(const Use& use, double queue, double likely_queue);
  void add_delay(const Use& use, double delay);
  void find_slowest_loop(Flow& flow);

  const LinkTable& links_;
  double slots_;
  std::vector<uint32_t> place_of_link_;  ///< In `ports_`.
  std::vector<Port> ports_;
  std::vector<uint32_t> level_ports_;
  std::vector<uint32_t> crowded_;
  std::vector<Use> uses_;
  std::vector<Flow> flows_;
  std::vector<LoopState> loops_;
  std::vector<Response> responses_;
};

}  // namespace trainyard::flow
