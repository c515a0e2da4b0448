#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <vector>

#include "network/packet/block_pool.hpp"
#include "network/packet/grid.hpp"
#include "network/packet/prefetch.hpp"
#include "network/packet/step.hpp"

namespace trainyard::packet {

/// Future events, in the buckets of a grid. A bucket keeps them as they were scheduled, so events that are
/// scheduled in order of time come out in it. Any others are for the taker to sort.
class Calendar : public Destination {
 public:
  /// It begins as if `horizon` had been its last. `pool` must outlive it.
  Calendar(BlockPool& pool, Grid grid, Tick horizon);

  bool empty() const { return next_tick_ == no_tick; }

  /// `at` may be the tick before the last horizon, but no earlier.
  void schedule(Tick at, const Step* step, Packet packet);

  /// The same for an event that is `ahead` of the origin by less than the reach.
  [[gnu::always_inline]] void schedule_within_reach(uint64_t ahead, const Step* step, Packet packet) {
    const uint64_t buckets = buckets_in(ahead);
    const size_t place = (first_bucket_ + buckets) & bucket_mask_;
    Entry* tail = tails_[place];
    // An empty bucket's tail is null and a full block's is its end: both are aligned.
    if (reinterpret_cast<uintptr_t>(tail) % BlockPool::block_bytes == 0) [[unlikely]]
      tail = extend(place);
    tails_[place] = tail + 1;
    prefetch(tail + cache_line_bytes / sizeof(Entry));
    tail->word = Entry::word_of(ahead - buckets * grid_.width, step);
    tail->packet = packet;
  }

  /// Removes the events before `horizon`, and calls `take(at, step, packet)` for each. That may schedule
  /// events from `horizon` on. Returns their number. It is quickest if a bucket ends at `horizon`.
  template <class Take>
  [[gnu::always_inline]] uint64_t take_before(Tick horizon, Take take) {
    horizon_ = horizon;
    if (horizon <= next_tick_) return 0;
    detach_before(horizon);
    uint64_t count = 0;
    for (size_t index = 0; index < due_.size(); ++index) {
      const auto [entries, start] = due_[index];
      prefetch_after(index);
      for (const Entry& entry : entries) take(start + entry.offset(), entry.step(), entry.packet);
      count += entries.size();
      pool_.give_back(entries.data());
    }
    return count;
  }

  Tick horizon() const { return horizon_; }

  /// No event is earlier; `no_tick` if there is none.
  Tick next_tick() const { return next_tick_; }

  /// Removes all events, and adds them to `events` as they would have come out.
  void take_all(std::vector<Event>& events);

  /// No event is before `horizon`, and none will be but for the tick before it.
  void skip_to(Tick horizon) { horizon_ = std::max(horizon_, horizon); }

  /// For an empty calendar: as if `horizon` had been its last.
  void restart(Tick horizon) { start_at(grid_.bucket_of((horizon_ = horizon) - 1)); }

 private:
  /// An event in 16 bytes. A step's address needs only 42 bits, which leaves the rest for the tick in its
  /// bucket.
  struct Entry {
    static constexpr int step_bits = 64 - Grid::width_bits;
    static constexpr int step_shift = std::countr_zero(alignof(Step));

    static uint64_t word_of(uint64_t offset, const Step* step) {
      return offset << step_bits | reinterpret_cast<uintptr_t>(step) >> step_shift;
    }

    Tick offset() const { return static_cast<Tick>(word >> step_bits); }

    const Step& step() const {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return *reinterpret_cast<const Step*>(word << Grid::width_bits >> (Grid::width_bits - step_shift));
    }

    uint64_t word;
    Packet packet;
  };
  static constexpr size_t per_block = BlockPool::block_bytes / sizeof(Entry);
  static constexpr size_t pieces_ahead = 4;
  static constexpr size_t least_pieces_to_follow = 12;

  /// The entries of a block that has left its bucket, and the start of that.
  struct Piece {
    std::span<Entry> entries;
    Tick start = 0;
  };

  /// Exact within the reach.
  uint64_t buckets_in(uint64_t ticks) const { return static_cast<__uint128_t>(ticks) * inverse_width_ >> 64; }

  static size_t place_in_block(const Entry* entry) {
    return reinterpret_cast<uintptr_t>(entry) % BlockPool::block_bytes / sizeof(Entry);
  }
  static Entry* block_of(Entry* entry) { return entry - place_in_block(entry); }

  Entry* extend(size_t place);
  Tick bucket_of(Tick tick) const;
  void find_next_tick();
  void start_at(Tick bucket);
  void move_to(Tick bucket);
  void add_buckets(uint64_t count);
  Tick first_occupied() const;
  void detach(Tick bucket);
  void detach_part(Tick bucket, Tick horizon);
  void detach_before(Tick horizon);
  void prefetch_buckets_from(Tick bucket) const;

  /// In a large network, events, their steps and their ports have left the cache by the time that they are
  /// due. This follows those pointers, one further for each piece that is nearer. Events come in runs of one
  /// step.
  [[gnu::always_inline]] void prefetch_after(size_t index) const {
    constexpr size_t run = 3;
    if (index + pieces_ahead < due_.size())
      prefetch(due_[index + pieces_ahead].entries.data(), BlockPool::block_bytes);
    if (due_.size() < least_pieces_to_follow || index + 2 >= due_.size()) return;
    const std::span<const Entry> later = due_[index + 2].entries;
    for (size_t place = 0; place < later.size(); place += run) prefetch(&later[place].step());
    const std::span<const Entry> next = due_[index + 1].entries;
    for (size_t place = 0; place < next.size(); place += run) prefetch(next[place].step().port);
  }

  uint64_t inverse_width_;
  Tick first_bucket_ = 0;  ///< It begins at the origin.
  uint64_t bucket_mask_ = 0;
  Grid grid_;
  std::vector<Entry*>
      tails_;  ///< By bucket, in a ring whose size is a power of two. It grows as events need.
  std::vector<std::vector<Entry*>> full_blocks_;  ///< By bucket too: all but the one of its tail.
  std::vector<uint64_t> occupied_;                ///< A bit for each bucket.
  size_t occupied_count_ = 0;
  std::multimap<Tick, Event> far_;  ///< Those beyond the buckets' reach.
  Tick horizon_ = 0;                ///< The last. The origin may lag behind it.
  Tick next_tick_ = no_tick;
  std::vector<Piece> due_;
  BlockPool& pool_;
};

}  // namespace trainyard::packet
