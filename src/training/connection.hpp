#pragma once

#include <cmath>
#include <vector>

#include "collectives/library.hpp"

namespace trainyard {

/// A process's place in one communicator.
struct Membership {
  uint32_t communicator = 0;
  MemberId member = 0;
  double buffers = 1;  ///< How many GPUs' buffers a request carries.
  GroupShape shape;
  bool uses_network = true;  ///< Otherwise it only keeps the members in step.

  /// Of a request, for a buffer of `bytes` on each GPU.
  uint64_t elements(double bytes) const {
    // The margin keeps a count that is whole but for rounding from gaining an element.
    return static_cast<uint64_t>(std::ceil(bytes * buffers / bytes_per_element * (1 - 1e-15)));
  }
};

/// How one process carries out one kind of collective.
struct Connection {
  Operation operation = Operation::all_reduce;
  uint32_t gpus_inside = 1;  ///< Of its largest group that has no other process.
  std::vector<Membership> memberships;

  /// Of the slowest of its groups, part by part.
  CollectiveTime time(const CollectiveLibrary& library, double bytes) const {
    CollectiveTime most = library.time(operation, GroupShape::in_one_domain(gpus_inside), bytes);
    for (const Membership& membership : memberships) {
      const CollectiveTime own = library.time(operation, membership.shape, bytes);
      most = {std::max(most.lead, own.lead), std::max(most.local, own.local),
              std::max(most.network, own.network)};
    }
    return most;
  }
};

}  // namespace trainyard
