#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/causality.hpp"

namespace trainyard {

/// A message's place in the total order. All of it comes from the model, and none from shards or threads.
struct Stamp {
  /// The kind of message fills the key from this bit up.
  static constexpr int kind_shift = 58;

  Time at;
  uint64_t key = 0;     ///< The kind of message, then the numbers of those it concerns.
  uint64_t serial = 0;  ///< Its sender's own count, where equal keys need an order.
};

/// Messages that wait for their simulated time, and a clock that only goes forward. A `Ticket` is a small
/// value that stands for a message.
///
/// Most messages are answers at the present instant, and come in order within their kind. Those join a plain
/// queue for the kind, and only the rest pay for the heap.
template <class Ticket>
class Timeline {
 public:
  Time now() const { return now_; }

  /// The time of the next message, or Time::never().
  Time next_time() const {
    if (busy_lanes_ != 0) return now_;
    return heap_.empty() ? Time::never() : heap_.front().at;
  }

  /// Throws CausalityError for a message from the past.
  [[gnu::always_inline]] void post(const Stamp& stamp, Ticket ticket) {
    const Entry entry{stamp.key, stamp.serial, std::move(ticket)};
    if (stamp.at == now_) {
      const uint64_t kind = stamp.key >> Stamp::kind_shift;
      std::vector<Entry>& lane = lanes_[kind].entries;
      if (lane.empty() || !(entry < lane.back())) {
        lane.push_back(entry);
        busy_lanes_ |= uint64_t{1} << kind;
        return;
      }
    }
    add_to_heap(stamp.at, stamp.key, stamp.serial, entry.ticket);
  }

  /// Moves the clock to `next_time()`, and removes the least message of that instant.
  Ticket pop() {
    if (busy_lanes_ == 0) return pop_heap();
    Lane& lane = lanes_[std::countr_zero(busy_lanes_)];
    const Entry first = lane.entries[lane.taken];
    if (!heap_.empty() && heap_.front().at == now_ && heap_.front().entry < first) return pop_heap();
    if (++lane.taken == lane.entries.size()) {
      lane.entries.clear();
      lane.taken = 0;
      busy_lanes_ &= busy_lanes_ - 1;
    }
    return first.ticket;
  }

  /// Makes everything before `time` the past. No message may be due before it.
  void close_until(Time time) {
    if (time <= now_) return;
    if (next_time() < time) throw CausalityError("a message that was never handled", time - next_time());
    now_ = time;
  }

 private:
  struct Entry {
    uint64_t key = 0;
    uint64_t serial = 0;
    Ticket ticket;

    bool operator<(const Entry& other) const {
      return key != other.key ? key < other.key : serial < other.serial;
    }
  };
  struct Timed {
    Time at;
    Entry entry;

    bool operator<(const Timed& other) const {
      if (at == other.at) [[unlikely]]
        return entry < other.entry;
      return at.ticks() < other.at.ticks();
    }
  };
  struct Lane {
    std::vector<Entry> entries;
    size_t taken = 0;
  };

  void add_to_heap(Time at, uint64_t key, uint64_t serial, Ticket ticket) {
    const Timed added{at, {key, serial, ticket}};
    if (added.at < now_) [[unlikely]]
      throw CausalityError("a message", now_ - added.at);
    heap_.emplace_back();
    rise(heap_.size() - 1, added);
  }

  void rise(size_t hole, const Timed& rising) {
    for (; hole > 0 && rising < heap_[(hole - 1) / 2]; hole = (hole - 1) / 2)
      heap_[hole] = heap_[(hole - 1) / 2];
    heap_[hole] = rising;
  }

  /// Unlike std::pop_heap it picks a child by arithmetic, since no processor can predict that branch.
  Ticket pop_heap() {
    now_ = heap_.front().at;
    const Ticket ticket = heap_.front().entry.ticket;
    const size_t last = heap_.size() - 1;
    size_t hole = 0;
    for (size_t child = 1; child < last; hole = child, child = 2 * child + 1) {
      child += static_cast<size_t>(heap_[child + 1] < heap_[child]);
      if (child == last) break;
      heap_[hole] = heap_[child];
    }
    rise(hole, heap_[last]);
    heap_.pop_back();
    return ticket;
  }

  Time now_;
  uint64_t busy_lanes_ = 0;  ///< A bit for each lane that holds anything.
  std::vector<Timed> heap_;
  std::array<Lane, 64> lanes_;
};

}  // namespace trainyard
