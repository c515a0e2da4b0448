#pragma once

#include <map>
#include <vector>

#include "core/ids.hpp"

namespace trainyard {

/// The work that each rack has had. Racks that are not in use are left out.
using RackLoads = std::map<RackId, uint64_t>;

/// Gives each shard a run of neighbouring racks, since placement keeps jobs together where it can.
class RackCut {
 public:
  /// One shard has all.
  RackCut() = default;

  /// Shares `loads` evenly among so many `shards`, or one to a rack if there are too few.
  RackCut(const RackLoads& loads, uint32_t shards);

  uint32_t shards() const { return static_cast<uint32_t>(borders_.size() + 1); }
  uint32_t shard_of(RackId rack) const;

  /// The load of the busiest shard.
  uint64_t heaviest(const RackLoads& loads) const;

 private:
  std::vector<RackId> borders_;  ///< The first rack of each shard but the first.
};

}  // namespace trainyard
