#include "network/packet/calendar.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "core/causality.hpp"
#include "network/packet/prefetch.hpp"

namespace trainyard::packet {

Calendar::Calendar(Tick width)
    : width_(width),
      inverse_width_(UINT64_MAX / width_ + 1),
      reach_(width_ * least_buckets),
      tails_(least_buckets),
      occupied_(least_buckets / 64),
      sorter_(width) {}

Calendar::Block* Calendar::block_before(Event* tail) {
  char* last = reinterpret_cast<char*>(tail - 1);
  return reinterpret_cast<Block*>(last - reinterpret_cast<uintptr_t>(last) % block_bytes);
}

// Arenas grow to the size of a huge page: events are written all over them, which small pages make slow.
void Calendar::add_arena() {
  constexpr size_t huge_page = size_t{1} << 21;
  const size_t bytes = huge_page >> 2 * (4 - std::min<size_t>(arenas_.size(), 4));
  auto* blocks = static_cast<Block*>(std::aligned_alloc(bytes == huge_page ? huge_page : block_bytes, bytes));
  if (blocks == nullptr) throw std::bad_alloc();
  arenas_.emplace_back(blocks, &std::free);
  if (bytes == huge_page) madvise(blocks, bytes, MADV_HUGEPAGE);
  for (Block& block : std::span(blocks, bytes / block_bytes)) spare_.push_back(&block);
}

Event* Calendar::extend(size_t bucket) {
  if (spare_.empty()) add_arena();
  Block* block = spare_.back();
  spare_.pop_back();
  if (tails_[bucket] == nullptr) {
    block->previous = nullptr;
    occupied_[bucket / 64] |= uint64_t{1} << bucket % 64;
    ++occupied_count_;
  } else {
    block->previous = block_before(tails_[bucket]);
  }
  return block->events.data();
}

void Calendar::add_buckets(size_t count) {
  const std::vector<Event*> tails = std::exchange(tails_, std::vector<Event*>(count));
  occupied_.assign(count / 64, 0);
  bucket_mask_ = count - 1;
  reach_ = width_ * count;
  for (uint64_t window = window_; window < window_ + tails.size(); ++window) {
    const size_t bucket = window & bucket_mask_;
    tails_[bucket] = tails[window & (tails.size() - 1)];
    if (tails_[bucket] != nullptr) occupied_[bucket / 64] |= uint64_t{1} << bucket % 64;
  }
}

void Calendar::schedule_far(Tick at, StepId step, Packet packet) {
  if (at < start_) throw CausalityError("a packet", Time::ps(start_ - at));
  const auto ahead = static_cast<uint64_t>(at - start_);
  const uint64_t windows = ahead / width_;
  const Event event = Event::at(ahead % width_, step, packet);
  if (windows < most_buckets) {
    add_buckets(std::bit_ceil(windows + 1));
    return add(window_ + windows, event);
  }
  far_.push_back({window_ + static_cast<Window>(windows), event});
  std::push_heap(far_.begin(), far_.end());
}

void Calendar::detach(size_t bucket) {
  Event* tail = std::exchange(tails_[bucket], nullptr);
  if (tail == nullptr) return;
  occupied_[bucket / 64] &= ~(uint64_t{1} << bucket % 64);
  --occupied_count_;
  for (Block* block = block_before(tail); block != nullptr; block = block->previous) {
    Event* first = block->events.data();
    const size_t count = due_.count == 0 ? static_cast<size_t>(tail - first) : block->events.size();
    if (due_.count != 0) prefetch_to_read(block, block_bytes);
    due_.spans.emplace_back(first, count);
    due_.count += count;
  }
  std::reverse(due_.spans.begin(), due_.spans.end());
}

// Events written long ago have left the cache, and a chain of blocks can be followed only one miss at a time.
void Calendar::prefetch_after(uint64_t window) const {
  if (Event* tail = tails_[(window + 2) & bucket_mask_]) {
    const Event* first = block_before(tail)->events.data();
#pragma GCC unroll 8
    for (size_t event = 0; event < block_bytes / sizeof(Event); event += cache_line_bytes / sizeof(Event))
      __builtin_prefetch(std::min<const Event*>(first + event, tail));
  }
  if (Event* tail = tails_[(window + 1) & bucket_mask_])
    if (const Block* previous = block_before(tail)->previous) prefetch_to_read(previous, block_bytes);
}

void Calendar::release(std::span<const Event> copied) {
  for (const auto piece : due_.spans) spare_.push_back(block_before(piece.data() + 1));
  due_.spans.clear();
  due_.count = 0;
  sorted_ = copied;
}

void Calendar::copy_to(Calendar& other, std::span<const StepId> new_steps) {
  const auto copy = [&](Window window, std::span<const Event> events) {
    const Tick start = start_ + (window - window_) * static_cast<Tick>(width_);
    for (const Event& event : events)
      if (const StepId step = new_steps[event.step()]; step != no_step)
        other.schedule(start + event.offset(), step, event.packet);
  };
  if (due_.count != 0) release(sorter_.by_time(due_));
  copy(window_, sorted_);

  // A window's far events were scheduled before those in its bucket.
  std::vector<FarEvent> far = far_;
  std::sort(far.begin(), far.end(), [](const FarEvent& a, const FarEvent& b) { return a.event < b.event; });
  for (const FarEvent& one : far) copy(one.window, {&one.event, 1});

  std::vector<std::span<const Event>> pieces;
  for (Window window = window_; window <= window_ + static_cast<Window>(bucket_mask_); ++window) {
    Event* const tail = tails_[window & bucket_mask_];
    if (tail == nullptr) continue;
    const Block* block = block_before(tail);
    pieces.emplace_back(block->events.data(), tail);
    while ((block = block->previous) != nullptr) pieces.emplace_back(block->events);
    for (; !pieces.empty(); pieces.pop_back()) copy(window, pieces.back());
  }
}

void Calendar::turn_to(Window window, Tick start) {
  if (window != window_) some_from_far_ = false;
  window_ = window;
  start_ = start;
  for (; !far_.empty() && far_.front().window == window; far_.pop_back()) {
    add(window, far_.front().event);
    std::pop_heap(far_.begin(), far_.end());
    some_from_far_ = true;
  }
  detach(window & bucket_mask_);
  prefetch_after(window);
}

std::span<const Event> Calendar::take_before(Tick at) {
  if (due_.count != 0) release(sorter_.by_time(due_));
  const auto later = std::partition_point(sorted_.begin(), sorted_.end(),
                                          [&](const Event& event) { return start_ + event.offset() < at; });
  const std::span<const Event> taken(sorted_.begin(), later);
  sorted_ = {later, sorted_.end()};
  return taken;
}

std::span<const Event> Calendar::take_rest(const Lanes& lanes) {
  if (due_.count != 0) release(sorter_.by_lane(due_, lanes));
  return std::exchange(sorted_, {});
}

std::span<const Event> Calendar::take_rest_as_scheduled() {
  if (due_.count != 0) release(some_from_far_ ? sorter_.by_time(due_) : sorter_.as_added(due_));
  return std::exchange(sorted_, {});
}

Window Calendar::next_window() const {
  if (rest() != 0) return window_;
  const Window far = far_.empty() ? no_window : far_.front().window;
  if (occupied_count_ == 0) return far;
  for (Window window = window_;; window += 64 - window % 64) {
    const size_t bucket = window & bucket_mask_;
    if (const uint64_t rest = occupied_[bucket / 64] >> bucket % 64; rest != 0)
      return std::min(far, window + std::countr_zero(rest));
  }
}

}  // namespace trainyard::packet
