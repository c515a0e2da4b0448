#pragma once

#include "network/packet/parameters.hpp"
#include "network/port_counts.hpp"

namespace trainyard::packet {

/// The packets that a port drops for want of room, and those that its link loses.
class LinkLosses {
 public:
  /// It goes on from `counts`.
  LinkLosses(const Parameters& parameters, const PortCounts& counts);

  /// Whether a packet that would have left after `backlog` finds the buffer full.
  bool refuses(Tick backlog) {
    if (backlog <= longest_backlog_) return false;
    ++drops_;
    return true;
  }

  /// Whether the link loses `packet`, which is the port's number `count`.
  bool loses(Packet packet, uint64_t count) {
    repeats_ += packet.is_repeat();
    if (count != next_loss_) return false;
    ++drops_;
    draw_next_loss(count);
    return true;
  }

  /// Its part of the port's counts.
  PortCounts counts() const {
    return {.link = link_, .drops = drops_, .repeats = repeats_, .next_loss = next_loss_};
  }

 private:
  void draw_next_loss(uint64_t count);

  Tick longest_backlog_ = no_tick;
  uint64_t next_loss_;
  uint64_t repeats_;
  uint64_t drops_;
  LinkId link_;
  const Parameters& parameters_;
};

}  // namespace trainyard::packet
