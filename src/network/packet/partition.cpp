#include "network/packet/partition.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace trainyard {

Partition::Partition(const Settings& settings, const Topology& topology, uint32_t shards)
    : shards_(shards), workers_per_rack_(settings.cluster.workers_per_rack) {
  for (const Link& link : topology.links()) {
    const Time wire = link.bandwidth.time_for(settings.network.mtu);
    lookahead_ps_ = static_cast<int64_t>(std::min(link.latency + wire, lookahead()).ticks());
    slowest_wire_ = std::max(slowest_wire_, wire);
  }
}

Window Partition::window_of(Time time) const {
  if (time >= Time::never()) return no_window;
  if (const auto narrow = static_cast<int64_t>(time.ticks()); narrow == time.ticks())
    return narrow / lookahead_ps_;
  const Time::Ticks window = time.ticks() / lookahead_ps_;
  if (window > no_window / 2)
    throw InputError(
        {}, "the run reaches " + format_seconds(time) +
                " s, too long for packets on links this quick; raise the latency or use network.model: flow");
  return static_cast<Window>(window);
}

}  // namespace trainyard
