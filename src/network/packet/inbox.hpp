#pragma once

#include <span>
#include <vector>

#include "network/packet/prefetch.hpp"
#include "network/packet/spare_memory.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

/// Events that are collected for a moment, to be sorted or passed on together. An empty inbox costs
/// nothing: with its first event it takes memory, and puts itself on a list.
class Inbox : public Destination {
 public:
  struct List {
    SpareMemory& memory;
    std::vector<Inbox*> inboxes;
  };

  /// `filled` must outlive it.
  explicit Inbox(List& filled) : Destination{.kind = Kind::inbox}, filled_(filled) {}
  ~Inbox() { SpareMemory::free(first_); }
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;

  [[gnu::always_inline]] void push(Tick at, const Step* step, Packet packet) {
    if (end_ == limit_) [[unlikely]]
      make_room();
    *end_++ = {at, step, packet};
  }

  /// The same, where the memory was last read by another core.
  [[gnu::always_inline]] void push_for_another_core(Tick at, const Step* step, Packet packet) {
    constexpr size_t events_ahead = 32;
    push(at, step, packet);
    prefetch_to_write(end_ + events_ahead);
  }

  std::span<Event> events() const { return {first_, end_}; }

  /// It joins its list again with the next event.
  void clear() {
    if (first_ == nullptr) return;
    filled_.memory.give_back(first_, doublings_);
    doublings_ = next_doublings();
    first_ = end_ = limit_ = nullptr;
  }

  /// Takes the events of `other`, in place of its own.
  void take_events(Inbox& other);

 private:
  void make_room();

  /// It takes about as much next time.
  uint32_t next_doublings() const {
    const bool is_roomy = events().size_bytes() < (SpareMemory::least_bytes << doublings_) / 4;
    return doublings_ > 0 && is_roomy ? doublings_ - 1 : doublings_;
  }

  uint32_t doublings_ = 0;  ///< Of its chunk, or of the next.
  Event* end_ = nullptr;
  Event* limit_ = nullptr;
  Event* first_ = nullptr;  ///< It owns the chunk that begins here.
  List& filled_;
};

}  // namespace trainyard::packet
