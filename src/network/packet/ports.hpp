#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "core/draws.hpp"
#include "network/packet/port.hpp"
#include "network/port_counts.hpp"
#include "topology/topology.hpp"

namespace trainyard::packet {

/// The ports of the links that a shard's communicators use, with their counts and losses. `epoch` is always
/// the time of tick 0.
class Ports {
 public:
  /// What a port without a queue or losses does not need for a packet.
  struct Extras {
    PortQueue queue;
    LinkId link = 0;
    uint32_t users = 0;
    uint64_t next_loss = 0;  ///< The count of packets at which the link next loses one; 0 for never.
    bool listed = false;     ///< Among the ports that have a backlog.
    uint64_t drops = 0;
    uint64_t repeats = 0;
    Time busy_until;  ///< Before the present epoch.
  };

  Ports(const Settings& settings, const Topology& topology);

  bool has(LinkId link) const { return index_of_.contains(link); }
  uint32_t index_of(LinkId link) const { return index_of_.at(link); }

  Port& operator[](uint32_t index) { return ports_[index]; }
  const Port& operator[](uint32_t index) const { return ports_[index]; }
  const Port* data() const { return ports_.data(); }
  Extras& extras(uint32_t index) { return extras_[index]; }

  void open(const PortCounts& counts, Time epoch);

  /// Sends what waits in the port to nowhere, removes the port, and returns its counts.
  PortCounts close(uint32_t index, Time epoch);

  PortCounts counts(uint32_t index, Time epoch) const;

  /// The epoch is about to move on by `shift`.
  void rebase(Tick shift, Time epoch);

  /// Whether a packet that would leave after `backlog` finds the buffer full.
  bool refuses(uint32_t index, Tick backlog) {
    if (buffer_packets_ == 0 || backlog <= buffer_packets_ * ports_[index].timing->wire) return false;
    ++extras_[index].drops;
    return true;
  }

  /// Whether the link loses `packet`, which the port has just counted.
  bool loses(uint32_t index, Packet packet) {
    Extras& extras = extras_[index];
    extras.repeats += packet.repeat;
    if (ports_[index].packets != extras.next_loss) return false;
    ++extras.drops;
    draw_next_loss(index);
    return true;
  }

 private:
  void draw_next_loss(uint32_t index);

  std::vector<Port> ports_;
  std::vector<Extras> extras_;
  int64_t buffer_packets_ = 0;  ///< 0 for no limit.
  std::unordered_map<LinkId, uint32_t> index_of_;
  std::vector<uint32_t> vacant_;
  std::set<Port::Timing> timings_;
  const Topology& topology_;
  const NetworkSettings& network_;
  Draws loss_draws_;
};

}  // namespace trainyard::packet
