#pragma once

#include <cstdint>
#include <limits>

#include "topology/topology.hpp"

namespace trainyard {

/// A window's number. Window n holds the times from n up to n + 1 lookaheads.
using Window = int64_t;
inline constexpr Window no_window = std::numeric_limits<Window>::max();

/// How the packet network is cut, in space and in time.
class Partition {
 public:
  /// The calendar's arithmetic is exact up to this width. Narrower windows are always safe.
  static constexpr int64_t max_lookahead_ps = int64_t{1} << 25;

  Partition(const Settings& settings, const Topology& topology, uint32_t shards);

  uint32_t shards() const { return shards_; }

  /// Racks are dealt out in turn, because packed placement fills neighbouring racks first.
  uint32_t shard_of_rack(RackId rack) const { return rack % shards_; }
  uint32_t shard_of_worker(WorkerId worker) const { return shard_of_rack(worker / workers_per_rack_); }

  /// No packet crosses any link in less. It does not depend on the number of shards.
  Time lookahead() const { return Time::ps(lookahead_ps_); }

  /// The longest that a packet takes to leave a port.
  Time slowest_wire() const { return slowest_wire_; }

  Time start_of(Window window) const { return lookahead() * window; }

  /// The window that holds `time`; `no_window` for Time::never().
  Window window_of(Time time) const;

 private:
  uint32_t shards_;
  uint32_t workers_per_rack_;
  int64_t lookahead_ps_ = max_lookahead_ps;
  Time slowest_wire_;
};

}  // namespace trainyard
