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

bool is_later(const Event& a, const Event& b) {
  return a.at > b.at;
}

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
  }
  return blocks_[place].emplace_back(static_cast<Entry*>(pool_.take()));
}

void Calendar::start_at(Tick bucket) {
  first_bucket_ = bucket;
  origin = grid_.start_of(bucket);
}

/// No earlier bucket may hold events.
void Calendar::move_to(Tick bucket) {
  start_at(std::max(first_bucket_, bucket));
  // Far events enter their buckets before any that are scheduled later can.
  for (; !far_.empty() && static_cast<uint64_t>(far_.front().at - origin) < reach; far_.pop_back()) {
    std::ranges::pop_heap(far_, is_later);
    schedule_within_reach(far_.back().at - origin, far_.back().step, far_.back().packet);
  }
}

void Calendar::add_buckets(uint64_t count) {
  const auto tails = std::exchange(tails_, std::vector<Entry*>(count));
  auto blocks = std::exchange(blocks_, std::vector<std::vector<Entry*>>(count));
  occupied_.assign(count / 64, 0);
  for (Tick bucket = first_bucket_; bucket < first_bucket_ + std::ssize(tails); ++bucket) {
    const size_t from = bucket & bucket_mask_;
    const size_t to = bucket & (count - 1);
    tails_[to] = tails[from];
    blocks_[to] = std::move(blocks[from]);
    if (tails_[to] != nullptr) occupied_[to / 64] |= uint64_t{1} << to % 64;
  }
  bucket_mask_ = count - 1;
  reach = count * grid_.width;
}

void Calendar::schedule(Tick at, const Step* step, Packet packet) {
  if (at < origin) throw CausalityError("a packet", Time::ps(origin - at));
  const auto ahead = static_cast<uint64_t>(at - origin);
  if (ahead >= reach && tails_.size() < most_buckets)
    add_buckets(std::clamp(std::bit_ceil(ahead / grid_.width + 1), least_buckets, most_buckets));
  if (ahead < reach) return schedule_within_reach(ahead, step, packet);
  far_.push_back({at, step, packet});
  std::ranges::push_heap(far_, is_later);
}

/// There must be one.
Tick Calendar::first_occupied() const {
  for (Tick bucket = first_bucket_;; bucket += 64 - (bucket & 63)) {
    const size_t place = bucket & bucket_mask_;
    if (const uint64_t rest = occupied_[place / 64] >> place % 64; rest != 0)
      return bucket + std::countr_zero(rest);
  }
}

Tick Calendar::next_tick() const {
  if (occupied_count_ > 0) return grid_.start_of(first_occupied());
  return far_.empty() ? no_tick : far_.front().at;
}

void Calendar::detach(Tick bucket) {
  const size_t place = bucket & bucket_mask_;
  const Tick start = grid_.start_of(bucket);
  for (Entry* block : blocks_[place]) due_.push_back({{block, per_block}, start});
  due_.back().entries = {blocks_[place].back(), std::exchange(tails_[place], nullptr)};
  blocks_[place].clear();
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
      const size_t used = reinterpret_cast<uintptr_t>(tails_[place]) % BlockPool::block_bytes / sizeof(Entry);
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
  if (horizon <= origin) return;
  const Tick last = grid_.bucket_of(horizon - 1);
  while (!empty()) {
    const Tick bucket = occupied_count_ > 0 ? first_occupied() : grid_.bucket_of(far_.front().at);
    if (bucket > last) break;
    move_to(bucket);
    if (grid_.start_of(bucket + 1) > horizon) {
      detach_part(bucket, horizon);
      break;
    }
    detach(bucket);
  }
  move_to(last);
  for (size_t index = 0; index < std::min(pieces_ahead, due_.size()); ++index)
    prefetch(due_[index].entries.data(), BlockPool::block_bytes);
  if (occupied_count_ > 0) prefetch_buckets_from(last + 1);
}

/// Fetches what the next windows begin with.
void Calendar::prefetch_buckets_from(Tick bucket) const {
  for (const Tick coming : {bucket, bucket + 1}) {
    if (const std::vector<Entry*>& blocks = blocks_[coming & bucket_mask_]; !blocks.empty())
      prefetch(blocks.front(), BlockPool::block_bytes);
    prefetch(blocks_[(coming + 2) & bucket_mask_].data());
    prefetch(&blocks_[(coming + 4) & bucket_mask_]);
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
  std::ranges::sort(far_, {}, &Event::at);
  events.insert(events.end(), far_.begin(), far_.end());
  far_.clear();
}

}  // namespace trainyard::packet
