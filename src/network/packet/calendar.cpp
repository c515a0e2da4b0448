#include "network/packet/calendar.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/causality.hpp"

namespace trainyard::packet {
namespace {

constexpr uint64_t least_buckets = 64;
constexpr uint64_t most_buckets = uint64_t{1} << 15;

}  // namespace

Calendar::Calendar(BlockPool& pool, Grid grid, Tick horizon)
    : Destination{.kind = Kind::calendar},
      inverse_width_(UINT64_MAX / grid.width + 1),
      grid_(grid),
      pool_(pool) {
  restart(horizon);
}

Calendar::Entry* Calendar::extend(size_t place) {
  if (tails_[place] == nullptr) {
    occupied_[place / 64] |= uint64_t{1} << place % 64;
    ++occupied_count_;
    next_tick_ = std::min(next_tick_,
                          origin + static_cast<Tick>((place - first_bucket_) & bucket_mask_) * grid_.width);
  } else {
    full_blocks_[place].push_back(tails_[place] - per_block);
  }
  return static_cast<Entry*>(pool_.take());
}

/// Without a division, where that can be helped.
Tick Calendar::bucket_of(Tick tick) const {
  const auto ahead = static_cast<uint64_t>(tick - origin);
  return ahead < reach ? first_bucket_ + static_cast<Tick>(buckets_in(ahead)) : grid_.bucket_of(tick);
}

void Calendar::start_at(Tick bucket) {
  first_bucket_ = bucket;
  origin = grid_.start_of(bucket);
}

/// No earlier bucket may hold events.
void Calendar::move_to(Tick bucket) {
  start_at(std::max(first_bucket_, bucket));
  // Far events enter their buckets before any that are scheduled later can.
  for (; !far_.empty() && static_cast<uint64_t>(far_.begin()->first - origin) < reach;
       far_.erase(far_.begin())) {
    const auto& [at, step, packet] = far_.begin()->second;
    schedule_within_reach(at - origin, step, packet);
  }
}

void Calendar::add_buckets(uint64_t count) {
  const auto tails = std::exchange(tails_, std::vector<Entry*>(count));
  auto blocks = std::exchange(full_blocks_, std::vector<std::vector<Entry*>>(count));
  occupied_.assign(count / 64, 0);
  for (Tick bucket = first_bucket_; bucket < first_bucket_ + std::ssize(tails); ++bucket) {
    const size_t from = bucket & bucket_mask_;
    const size_t to = bucket & (count - 1);
    tails_[to] = tails[from];
    full_blocks_[to] = std::move(blocks[from]);
    if (tails_[to] != nullptr) occupied_[to / 64] |= uint64_t{1} << to % 64;
  }
  bucket_mask_ = count - 1;
  reach = count * grid_.width;
}

void Calendar::schedule(Tick at, const Step* step, Packet packet) {
  move_to(bucket_of(horizon_ - 1));
  if (at < origin) throw CausalityError("a packet", Time::ps(origin - at));
  const auto ahead = static_cast<uint64_t>(at - origin);
  if (ahead >= reach && tails_.size() < most_buckets)
    add_buckets(std::clamp(std::bit_ceil(ahead / grid_.width + 1), least_buckets, most_buckets));
  if (ahead < reach) return schedule_within_reach(ahead, step, packet);
  far_.emplace(at, Event{at, step, packet});
  next_tick_ = std::min(next_tick_, at);
}

/// There must be one.
Tick Calendar::first_occupied() const {
  for (Tick bucket = first_bucket_;; bucket += 64 - (bucket & 63)) {
    const size_t place = bucket & bucket_mask_;
    if (const uint64_t rest = occupied_[place / 64] >> place % 64; rest != 0)
      return bucket + std::countr_zero(rest);
  }
}

void Calendar::find_next_tick() {
  next_tick_ = occupied_count_ > 0 ? grid_.start_of(first_occupied())
               : far_.empty()      ? no_tick
                                   : far_.begin()->first;
}

void Calendar::detach(Tick bucket) {
  const size_t place = bucket & bucket_mask_;
  const Tick start = grid_.start_of(bucket);
  for (Entry* block : full_blocks_[place]) due_.push_back({{block, per_block}, start});
  Entry* const tail = std::exchange(tails_[place], nullptr);
  due_.push_back({{block_of(tail - 1), tail}, start});
  full_blocks_[place].clear();
  occupied_[place / 64] &= ~(uint64_t{1} << place % 64);
  --occupied_count_;
}

/// Leaves the events from `horizon` on in the bucket.
void Calendar::detach_part(Tick bucket, Tick horizon) {
  const size_t first = due_.size();
  detach(bucket);
  const size_t place = bucket & bucket_mask_;
  const uint64_t first_later = Entry::word_of(horizon - grid_.start_of(bucket), nullptr);
  for (size_t index = first; index < due_.size(); ++index) {
    if (index + 2 < due_.size()) prefetch(due_[index + 2].entries.data(), BlockPool::block_bytes);
    std::span<Entry>& entries = due_[index].entries;
    // Each entry is written both ways, and kept on one: no processor would foresee a branch.
    std::array<Entry, per_block> room;
    Entry* later = room.data();
    Entry* sooner = entries.data();
    for (const Entry& entry : entries) {
      const size_t is_due = entry.word < first_later ? 1 : 0;
      std::memcpy(later, &entry, sizeof entry);
      std::memcpy(sooner, later, sizeof entry);
      sooner += is_due;
      later += 1 - is_due;
    }
    entries = {entries.data(), sooner};
    for (const Entry* next = room.data(); next != later;) {
      const size_t used = place_in_block(tails_[place]);
      Entry* const tail = used == 0 ? extend(place) : tails_[place];
      const size_t count = std::min<size_t>(later - next, per_block - used);
      tails_[place] = std::copy_n(next, count, tail);
      next += count;
    }
  }
}

/// Puts the events before `horizon` in `due_`.
void Calendar::detach_before(Tick horizon) {
  due_.clear();
  while (next_tick_ < horizon) {
    const Tick bucket = bucket_of(next_tick_);
    move_to(bucket);
    const bool is_whole = grid_.start_of(bucket + 1) <= horizon;
    is_whole ? detach(bucket) : detach_part(bucket, horizon);
    find_next_tick();
    if (!is_whole) break;
  }
  const Tick last = bucket_of(horizon - 1);
  move_to(last);
  for (size_t index = 0; index < std::min(pieces_ahead, due_.size()); ++index)
    prefetch(due_[index].entries.data(), BlockPool::block_bytes);
  if (due_.size() > pieces_ahead) prefetch_buckets_from(last + 1);
}

/// Fetches what the next windows begin with.
void Calendar::prefetch_buckets_from(Tick bucket) const {
  for (const Tick coming : {bucket, bucket + 1}) {
    if (Entry* const tail = tails_[coming & bucket_mask_]) {
      const std::vector<Entry*>& full = full_blocks_[coming & bucket_mask_];
      prefetch(full.empty() ? block_of(tail - 1) : full.front(), BlockPool::block_bytes);
    }
    prefetch(full_blocks_[(coming + 2) & bucket_mask_].data());
    prefetch(&full_blocks_[(coming + 4) & bucket_mask_]);
  }
}

void Calendar::take_all(std::vector<Event>& events) {
  due_.clear();
  const Tick present = first_bucket_;
  while (occupied_count_ > 0) detach(first_bucket_ = first_occupied());
  first_bucket_ = present;
  for (const auto& [entries, start] : due_) {
    for (const Entry& entry : entries)
      events.push_back({start + entry.offset(), &entry.step(), entry.packet});
    pool_.give_back(entries.data());
  }
  for (const auto& [at, event] : far_) events.push_back(event);
  next_tick_ = no_tick;
  far_.clear();
}

}  // namespace trainyard::packet
