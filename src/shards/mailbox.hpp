#pragma once

#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "network/packet/inbox.hpp"

namespace trainyard {

/// The batches of events that other shards have sent to one shard. It reads one window's while they add the
/// next window's. Only a shard that has sent something costs it anything.
class Mailbox {
 public:
  using Batch = std::span<const packet::Event>;

  /// Call between windows.
  void add_sender() {
    for (Side& side : sides_) side.batches.emplace_back();
  }

  /// Each sender may post once in a window. The barrier makes it visible.
  void post(uint64_t window, Batch batch) {
    Side& side = sides_[window % 2];
    side.batches[side.count.fetch_add(1, std::memory_order_relaxed)] = batch;
  }

  /// Takes what was posted in `window`, which must be the last that has ended.
  std::span<const Batch> take(uint64_t window) {
    Side& side = sides_[window % 2];
    packet::prefetch(side.batches.data());
    const size_t count = side.count.load(std::memory_order_relaxed);
    if (count > 0) side.count.store(0, std::memory_order_relaxed);
    return {side.batches.data(), count};
  }

 private:
  struct Side {
    alignas(128) std::vector<Batch> batches;
    alignas(128) std::atomic<size_t> count = 0;
  };

  std::array<Side, 2> sides_;
};

/// Collects one shard's events for another.
class alignas(64) Outbox final : public packet::Inbox {
 public:
  /// It joins `filled` when it gets an event. Both must outlive it.
  Outbox(List& filled, Mailbox& mailbox)
      : Inbox(filled), mailbox_(mailbox), posted_{Inbox(filled), Inbox(filled)} {
    mailbox.add_sender();
  }

  /// The sender has ended `window`. Returns the number of its events.
  size_t post(uint64_t window) {
    Inbox& posted = posted_[window % 2];
    posted.take_events(*this);
    mailbox_.post(window, posted.events());
    return posted.events().size();
  }

 private:
  Mailbox& mailbox_;
  std::array<packet::Inbox, 2> posted_;  ///< Keep the events until they have been read.
};

}  // namespace trainyard
