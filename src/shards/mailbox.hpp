#pragma once

#include <array>

#include "network/packet/inbox.hpp"

namespace trainyard {

/// Takes one shard's events for another. The receiver reads one window's events while the
/// sender adds the next window's.
class alignas(128) Mailbox final : public packet::Inbox {
 public:
  /// It joins `filled` when it gets an event.
  explicit Mailbox(List& filled) : Inbox(filled), posted_{Inbox(filled), Inbox(filled)} {}

  /// The sender has ended `window`. Returns the number of its events.
  size_t post(uint64_t window) {
    Inbox& posted = posted_[window % 2];
    posted.take_events(*this);
    batches_[window % 2] = {posted.events(), window};
    return posted.events().size();
  }

  /// What was posted in `window`, which must be the last that has ended.
  std::span<const packet::Event> posted_in(uint64_t window) const {
    const Batch& batch = batches_[window % 2];
    return batch.window == window ? batch.events : std::span<const packet::Event>();
  }

 private:
  /// Written only if there are events, so that a quiet mailbox stays in the receiver's cache.
  struct alignas(128) Batch {
    std::span<const packet::Event> events;
    uint64_t window = 0;
  };

  std::array<packet::Inbox, 2> posted_;
  std::array<Batch, 2> batches_;
};

}  // namespace trainyard
