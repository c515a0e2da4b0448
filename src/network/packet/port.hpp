#pragma once

#include <memory>

#include "network/packet/link.hpp"
#include "network/packet/link_losses.hpp"
#include "network/packet/priority_queues.hpp"

namespace trainyard::packet {

class Region;

/// A link's output port. It is given packets in order of time, and sends them one after another.
class alignas(64) Port {
 public:
  /// Which of its events must be sorted first, and where. Those that all come over one link need not be.
  struct Sorting {
    Tick before = INT64_MIN;
    Inbox* inbox = nullptr;
  };

  /// It has done `counts` so far. `epoch` is the time of tick 0.
  Port(const Parameters& parameters, const PortCounts& counts, Time epoch);

  /// Takes a packet at `now`. `kind` must be that of the run.
  template <PortKind kind>
  [[gnu::always_inline]] void accept(const Step& step, Tick now, Packet packet) {
    if constexpr (kind == PortKind::prioritised) return enqueue(step, now, packet);
    // With one priority it needs no queue: a packet's departure is known as it comes.
    const Tick departure = std::max(now, free_) + wire_;
    if (kind == PortKind::lossy && details_->losses.refuses(departure - now)) return;
    free_ = departure;
    if (departure - now > peak_backlog_) [[unlikely]]
      peak_backlog_ = departure - now;
    ++packets_;
    if (kind == PortKind::lossy && details_->losses.loses(packet, packets_)) return;
    cross_link<kind>(step, departure + latency_, packet);
  }

  /// The same, for callers that do not know the kind.
  void accept(const Step& step, Tick now, Packet packet);

  /// With priorities: sends the packets whose turn comes before `horizon`. Returns the next one's turn, or
  /// `no_tick`, and then it must be taken off its region's list.
  Tick send_before(Tick horizon);

  /// The packets of `session` that wait still take their turn on the link, and then go nowhere.
  void abandon(const Session& session);

  /// Sends what still waits, all of it abandoned, and returns the final counts.
  PortCounts close(Time epoch);

  /// The epoch moves on from `epoch`, by `shift`.
  void rebase(Time epoch, Tick shift);

  /// From now on its events happen in `region`, or nowhere if that is null.
  void move_to(Region* region);

  /// Notes that events come from the port `feeder`, or from elsewhere if that is null. Says whether all that
  /// have been noted in its region come from one port, and so in order.
  bool stays_in_order(const Port* feeder);

  /// From now on all its events are sorted in `inbox`.
  void sort_in(Inbox& inbox) { sorting = {no_tick, &inbox}; }

  Region& region() const { return *details_->region; }
  LinkId link_id() const { return details_->losses.counts().link; }
  const Link& link() const { return details_->link; }
  Tick wire_time() const { return wire_; }
  uint64_t packets() const { return packets_; }

  /// The least time from taking a packet to its reaching the far end.
  Tick delay() const { return wire_ + latency_; }

  Sorting sorting;

 private:
  // A port with queues has no events of its own. It catches up when a packet comes and when its phase ends,
  // which is soon enough, because what it sends arrives after that.
  void enqueue(const Step& step, Tick now, Packet packet);
  void catch_up(Tick until);

  /// What a packet does not need with one priority and no loss. Without it, a port is one cache line.
  struct Details {
    PriorityQueues queues;
    SpareMemory* memory = nullptr;
    PortKind kind;
    bool may_lose;
    bool is_listed = false;  ///< Among its region's ports with queues.
    Region* region = nullptr;
    LinkLosses losses;
    const Link& link;
    const Port* feeder = nullptr;
    Time busy_until;  ///< Before the present epoch.
  };

  Tick free_;  ///< When the last packet that it has begun, or is committed to, will have left.
  Tick wire_;
  Tick latency_;
  Tick peak_backlog_;
  uint64_t packets_;
  std::unique_ptr<Details> details_;
};

}  // namespace trainyard::packet
