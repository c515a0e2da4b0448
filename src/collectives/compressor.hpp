#pragma once

#include <map>

#include "core/draws.hpp"
#include "experiment/settings.hpp"

namespace trainyard {

/// Where the random draws of a job that starts, or resumes, go on from.
struct DrawOrigin {
  JobId draws_as = 0;  ///< Its own number, but for a solo run.
  uint64_t first_iteration = 0;
};

/// Decides which chunks of one communicator's gradients are compressed, and what that does to them.
class Compressor {
 public:
  /// `communicator` is an index into the job's. `settings` must outlive it.
  Compressor(const Settings& settings, DrawOrigin origin, uint32_t communicator);

  /// That a chunk which starts at `priority` is compressed.
  double chance(uint32_t priority) const {
    return settings_.compress_low_priority && priority > 1 ? 1 : settings_.compress_probability;
  }

  /// Whether the next chunk of `layer`, which may be the `last` of its request, is compressed.
  bool draw(uint32_t layer, bool last, double chance);

  uint64_t size_after(uint64_t elements) const;
  Time time_for(uint64_t elements) const;

 private:
  /// How far a layer has come, so that a draw is the same after a preemption and under another scheduler.
  struct LayerCount {
    uint64_t requests = 0;
    uint64_t chunks = 0;  ///< Of the present request.
  };

  const CollectiveSettings& settings_;
  Draws draws_;
  DrawOrigin origin_;
  uint32_t communicator_;
  std::map<uint32_t, LayerCount> layer_counts_;
};

}  // namespace trainyard
