#pragma once

#include <cmath>

#include "training/program.hpp"
#include "transformer/script.hpp"

namespace trainyard {

/// How one process carries out one kind of exchange.
struct Connection {
  struct Seat {
    uint32_t communicator = 0;
    MemberId member = 0;
    double buffers = 1;  ///< How many tensor groups' buffers a request carries.
    LocalPart before;    ///< The copy that a send inside the worker is.

    /// Of a request, for a tensor group's buffer of `bytes`.
    uint64_t elements(double bytes) const {
      return static_cast<uint64_t>(std::ceil(bytes * buffers / bytes_per_element));
    }
  };
  std::vector<Seat> seats;
  LocalPart local;  ///< Runs beside the requests, as a ring through all GPUs does.
};

/// The GPUs of one pipeline stage on one worker.
struct WiredProcess {
  WorkerId worker = 0;
  uint64_t stage = 0;
  uint64_t first_replica = 0;
  uint64_t replicas = 0;
  uint64_t first_gpu = 0;
  std::array<Connection, exchange_kinds> connections;

  uint64_t end_replica() const { return first_replica + replicas; }
};

struct Wiring {
  std::vector<WiredProcess> processes;  ///< By rank.
  std::vector<CommunicatorSpec> communicators;
};

/// Lays the job on its GPUs in order: first the tensor group, then the replicas, then the stages.
Wiring wire(const Layout& layout, const std::vector<StageScript>& scripts, const Allocation& allocation,
            const ClusterSettings& cluster);

/// What each of the wiring's communicators carries in an iteration.
std::vector<CommunicatorTraffic> traffic_of(Wiring wiring, const std::vector<StageScript>& scripts);

}  // namespace trainyard
