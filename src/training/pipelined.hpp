#pragma once

#include <vector>

#include "experiment/settings.hpp"

namespace trainyard {

/// Implemented by a Recipe whose processes are not all replicas of each other.
class Pipelined {
 public:
  virtual ~Pipelined() = default;

  /// The pipeline stage of each process, by rank. It never falls as the rank rises.
  virtual std::vector<uint32_t> stages(const Allocation& allocation) const = 0;

  /// The GPUs of a tensor group.
  virtual uint64_t tensor_width() const { return 1; }
};

}  // namespace trainyard
