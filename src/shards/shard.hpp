#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "network/packet/region.hpp"
#include "results/wall_log.hpp"
#include "shards/mailbox.hpp"
#include "shards/window.hpp"

namespace trainyard {

/// A region that exchanges mail with others. One thread at a time runs it.
class alignas(128) Shard final : public packet::Region {
 public:
  /// Nothing happens in it before `horizon`. `parameters` and `clock` must outlive it.
  Shard(const packet::Parameters& parameters, packet::Tick horizon, uint32_t index, WallClock& clock)
      : Region(parameters, horizon), index_(index), wall_log_(clock) {}

  uint32_t index() const { return index_; }

  /// The time of its timed windows since the last call.
  double take_seconds() { return std::exchange(seconds_, 0); }

  WallLog& wall_log() { return wall_log_; }

  /// Where its exits put events for `receiver`.
  Outbox& outbox_to(Shard& receiver);

  /// Adds to `events` what other shards posted to it in `window`, and what it has yet to post itself. Neither
  /// is delivered.
  void take_mail(uint64_t window, std::vector<packet::Event>& events);

  /// Collects the last window's mail, serves each phase up to its horizon, and posts mail.
  WindowReport run(const Window& window, bool timed);

  /// For a shard without events: goes back to tick 0.
  void restart();

 private:
  void collect_mail(uint64_t window);
  packet::Tick least_time_left(uint64_t events);

  uint32_t index_;
  packet::ByPhase<packet::Tick> served_{};
  uint64_t events_since_scan_ = 0;
  double seconds_ = 0;
  packet::SpareMemory mail_memory_;                       ///< Apart, because other cores have read it.
  std::map<uint32_t, std::unique_ptr<Outbox>> outboxes_;  ///< By receiver.
  packet::Inbox::List filled_{mail_memory_};              ///< Those of them that have events.
  Mailbox mailbox_;
  WallLog wall_log_;
};

}  // namespace trainyard
