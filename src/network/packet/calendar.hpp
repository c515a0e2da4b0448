#pragma once

#include <array>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "network/packet/event_sorter.hpp"
#include "network/packet/partition.hpp"

namespace trainyard::packet {

/// Future events, in one unsorted bucket per window. Nothing that happens in a window causes another event in
/// it, so each bucket is sorted once at most, when its turn comes.
class Calendar {
 public:
  explicit Calendar(Tick width);

  /// Adds an event, which must lie after the present window.
  void schedule(Tick at, StepId step, const Packet& packet) {
    const auto ahead = static_cast<uint64_t>(at - start_);
    if (ahead >= reach_) [[unlikely]]
      return schedule_far(at, step, packet);
    const auto windows = static_cast<uint64_t>((static_cast<__uint128_t>(ahead) * inverse_width_) >> 64);
    add(window_ + windows, Event::at(ahead - windows * width_, step, packet));
  }

  /// Gives `other`, which is at the same window and has taken none of its events, a copy of every event whose
  /// step has a number in `new_steps`. They keep the order in which they were scheduled.
  void copy_to(Calendar& other, std::span<const StepId> new_steps);

  /// Moves on to `window`, which begins at `start` and may be the present one. No earlier window may hold any
  /// events.
  void turn_to(Window window, Tick start);

  /// Takes the present window's events before `at`, in order of time.
  std::span<const Event> take_before(Tick at);

  /// Takes the rest of them, in order of time within each lane.
  std::span<const Event> take_rest(const Lanes& lanes);

  /// Takes the rest of them, where those that need an order were scheduled in it.
  std::span<const Event> take_rest_as_scheduled();

  /// The number of the present window's events that have not been taken.
  size_t rest() const { return due_.count + sorted_.size(); }

  /// The first window that holds an event, or `no_window`.
  Window next_window() const;

 private:
  static_assert(Partition::max_lookahead_ps <= Tick{1} << Event::offset_bits);
  /// Buckets are added as events need them, since many calendars live for one small job.
  static constexpr size_t least_buckets = 64;
  static constexpr size_t most_buckets = size_t{1} << 14;
  static constexpr size_t block_bytes = 512;

  /// Buckets are chains of small blocks. The block freed last is used next, while it is still in the cache.
  struct alignas(block_bytes) Block {
    Block* previous = nullptr;
    alignas(sizeof(Event)) std::array<Event, block_bytes / sizeof(Event) - 1> events;
  };
  struct FarEvent {
    Window window = 0;
    Event event;
    friend bool operator<(const FarEvent& a, const FarEvent& b) { return a.window > b.window; }
  };

  void add(uint64_t window, Event event) {
    Event*& tail = tails_[window & bucket_mask_];
    // An empty bucket's tail is null and a full block's is its end: both are aligned.
    if (reinterpret_cast<uintptr_t>(tail) % block_bytes == 0) [[unlikely]]
      tail = extend(window & bucket_mask_);
    __builtin_prefetch(tail + 4, 1);  // The next cache line.
    *tail++ = event;
  }
  static Block* block_before(Event* tail);
  void add_arena();
  Event* extend(size_t bucket);
  void add_buckets(size_t count);
  void schedule_far(Tick at, StepId step, Packet packet);
  void detach(size_t bucket);
  void prefetch_after(uint64_t window) const;
  /// Frees the blocks of `due_`, whose events are now `copied`.
  void release(std::span<const Event> copied);

  Window window_ = 0;
  Tick start_ = 0;
  uint64_t width_;
  uint64_t inverse_width_;
  uint64_t reach_;
  uint64_t bucket_mask_ = least_buckets - 1;
  std::vector<Event*> tails_;
  std::vector<uint64_t> occupied_;  ///< A bit for each bucket.
  size_t occupied_count_ = 0;
  std::vector<FarEvent> far_;  ///< A heap of those beyond the buckets' reach.

  std::vector<std::unique_ptr<Block, decltype(&std::free)>> arenas_;
  std::vector<Block*> spare_;

  // The present window's events are in `due_` until some are asked for, and then in `sorted_`.
  Pieces due_;
  bool some_from_far_ = false;
  EventSorter sorter_;
  std::span<const Event> sorted_;
};

}  // namespace trainyard::packet
