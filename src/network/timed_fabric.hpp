#pragma once

#include "network/fabric.hpp"

namespace trainyard {

/// Says how long collectives take, whatever else is under way.
class CollectiveTiming {
 public:
  virtual ~CollectiveTiming() = default;

  /// When a collective of `elements` ends that can set off `at`. The times that it is given never go back.
  virtual Time end(Time at, CommunicatorId id, uint64_t elements) = 0;
};

/// A network without links, on which `timing` decides. That must outlive it. Without one it is the ideal
/// network, on which collectives take no time.
std::unique_ptr<ControlFabric> make_timed_fabric(CollectiveTiming* timing = nullptr);

}  // namespace trainyard
