#pragma once

#include <span>
#include <vector>

#include "core/ids.hpp"
#include "core/ring_buffer.hpp"
#include "core/time.hpp"

namespace trainyard {

/// Knows for how long a job's processes have been stalled. They run ahead, so it is told of their computing
/// beforehand. The times that it is given as `now` never go back.
class IdleTime {
 public:
  /// A process's stretches of forward and backward, in order. Any that it has told of before are ignored.
  void note_computing(RankId rank, std::span<const Interval> stretches, Time now);

  /// The time since each stalled process last computed, summed.
  Time total(Time now);

 private:
  std::vector<RingBuffer<Interval>> computing_;  ///< By rank.
};

}  // namespace trainyard
