#include "network/packet/inlet.hpp"

#include "network/packet/port.hpp"
#include "network/packet/region.hpp"
#include "network/packet/session.hpp"

namespace trainyard::packet {

void Inlet::connect(Session& session, uint32_t index, MemberId member, const Port& port, Tick notice) {
  session_ = &session;
  index_ = index;
  member_ = member;
  port_ = &port;
  notice_packets_ = notice / port.wire_time() + 1;
}

void Inlet::set_target(uint64_t count) {
  target_ = count;
  update();
}

uint64_t Inlet::expect(uint64_t packets) {
  end_ += packets;
  update();
  return end_;
}

void Inlet::update() {
  if (listed_in_ == nullptr && is_nearly_done()) {
    listed_in_ = &port_->region();
    listed_in_->nearly_done.push_back(this);
  }
  const bool is_far = known_.size() + notice_packets_ < end_;
  alert_ = is_far ? std::min(target_, end_ - notice_packets_) : target_;
}

void Inlet::look_closer(Tick at) {
  update();
  if (known_.prefix() >= target_) session_->reached_target(*this, at);
}

void Inlet::join_list() {
  listed_in_ = nullptr;
  update();
}

Tick Inlet::time_left() {
  if (!is_nearly_done()) {
    listed_in_ = nullptr;
    return no_tick;
  }
  return static_cast<Tick>(std::max(end_, known_.size() + 1) - known_.size() - 1) * port_->wire_time();
}

}  // namespace trainyard::packet
