#include "network/packet/inbox.hpp"

#include <algorithm>
#include <utility>

namespace trainyard::packet {

void Inbox::make_room() {
  if (first_ == nullptr) [[likely]] {
    first_ = end_ = static_cast<Event*>(filled_.memory.take(doublings_));
    filled_.inboxes.push_back(this);
  } else {
    auto* const wider = static_cast<Event*>(filled_.memory.take(doublings_ + 1));
    end_ = std::copy(first_, end_, wider);
    filled_.memory.give_back(std::exchange(first_, wider), doublings_++);
  }
  limit_ = first_ + (SpareMemory::least_bytes / sizeof(Event) << doublings_);
}

void Inbox::take_events(Inbox& other) {
  clear();
  first_ = std::exchange(other.first_, nullptr);
  end_ = std::exchange(other.end_, nullptr);
  limit_ = std::exchange(other.limit_, nullptr);
  doublings_ = other.doublings_;
  other.doublings_ = next_doublings();
}

}  // namespace trainyard::packet
