#pragma once

#include <array>
#include <cstdlib>
#include <functional>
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

  /// Removes the events of unwanted steps. The present window's must all have been taken.
  void drop_if(const std::function<bool(StepId)>& unwanted);

  /// Moves on to `window`, which begins at `start`, and returns the number of its events. No earlier window
  /// may hold any.
  size_t turn_to(Window window, Tick start);

  /// Takes the present window's events before `at`, in order of time.
  std::span<const Event> take_before(Tick at);

  /// Takes the rest of them, in order of time within each lane.
  std::span<const Event> take_rest(const Lanes& lanes);

  /// Takes the rest of them, where those that need an order were scheduled in it.
  std::span<const Event> take_rest_as_scheduled();

  /// Whether the present window has events that have not been taken.
  bool has_rest() const { return due_.count != 0 || !sorted_.empty(); }

  /// The first later window that holds an event, or `no_window`.
  Window next_window() const;

 private:
  static_assert(Partition::max_lookahead_ps <= Tick{1} << Event::offset_bits);
  static constexpr size_t buckets = size_t{1} << 14;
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
    Event*& tail = tails_[window % buckets];
    // An empty bucket's tail is null and a full block's is its end: both are aligned.
    if (reinterpret_cast<uintptr_t>(tail) % block_bytes == 0) [[unlikely]]
      tail = extend(window % buckets);
    __builtin_prefetch(tail + 4, 1);  // The next cache line.
    *tail++ = event;
  }
  static Block* block_before(Event* tail);
  void add_arena();
  Event* extend(size_t bucket);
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
  std::vector<Event*> tails_;
  std::array<uint64_t, buckets / 64> occupied_{};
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
