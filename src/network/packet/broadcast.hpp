#pragma once

#include <functional>
#include <vector>

#include "network/packet/step.hpp"

namespace trainyard::packet {

/// The exits from the root of a tree to the ports of its children. One event serves all of those ports that
/// are in one region, so that it is scheduled and sorted only once.
class Broadcast {
 public:
  /// Takes over the exits of `sum`, which must outlive it.
  explicit Broadcast(Step& sum);

  /// The steps at its ports.
  std::span<const Exit> ports() const { return ports_; }

  /// Gives the sum an exit for each region. No event may name an earlier step of kind `fan_out`.
  void group(const std::function<uint32_t(RackId)>& region_of);

  void close();

 private:
  Step* sum_;
  std::vector<Exit> ports_;  ///< By rack.
  std::vector<Step> fan_outs_;
};

}  // namespace trainyard::packet
