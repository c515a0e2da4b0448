// The part of Traffic that moves each collective as one fluid.

#include <algorithm>
#include <cmath>

#include "network/flow/traffic.hpp"

namespace trainyard::flow {

using Mode = Stream::Mode;

void Traffic::make_fluid(Stream& stream) {
  if (stream.is_fluid()) return stream.catch_up(now_);
  double share_done = 0;
  if (stream.mode == Mode::trains)
    share_done = trains_.cancel(stream.ticket).share_done();
  else if (stream.mode == Mode::transfers)
    share_done = transfers_.cancel(now_, stream.ticket).share_done();
  else if (now_ > stream.since)
    share_done = (now_ - stream.since).in_ps() / rehearsal_.time_alone(stream).in_ps();
  if (stream.all_started)
    stream.resume_as_fluid(now_, share_done);
  else
    stream.mode = Mode::held;
}

void Traffic::begin_phase(Stream& stream) {
  stream.begin_phase(now_);
  if (std::none_of(stream.neighbours.begin(), stream.neighbours.end(),
                   [](const Stream* other) { return other->under_way(); }))
    return schedule(stream, now_ + stream.coast());
  agenda_.remove(stream.number);
  disturbed_.push_back(&stream);
}

void Traffic::change_priority_of_fluid(Stream& stream) {
  stream.catch_up(now_);
  // Packets keep the priority that they were queued with.
  const Demand& demand = *stream.phase;
  const double queued = std::min(slots_, demand.packets / demand.phase->rounds);
  if (stream.left * demand.packets <= queued) return;
  stream.priority = stream.communicator.priority;
  if (stream.mode == Mode::fluid) disturbed_.push_back(&stream);
}

void Traffic::disturb_neighbours(const Stream& stream) {
  for (Stream* other : stream.neighbours)
    if (other->is_fluid()) disturbed_.push_back(other);
}

/// Gives a new pace to every collective that a disturbance can reach through shared links.
void Traffic::settle() {
  ++search_;
  for (Stream* first : disturbed_) {
    if (!first->is_fluid() || first->visit == search_) continue;
    gather_group(*first);
    for (Stream* stream : group_) make_fluid(*stream);
    std::erase_if(group_, [](const Stream* stream) { return stream->mode == Mode::held; });
    if (group_.size() == 1)
      schedule(*first, now_ + first->coast());
    else
      share_group();
  }
  disturbed_.clear();
}

void Traffic::share_group() {
  std::sort(group_.begin(), group_.end(), [](const Stream* a, const Stream* b) {
    return std::pair(a->priority, a->communicator.id) < std::pair(b->priority, b->communicator.id);
  });
  claims_.clear();
  for (const Stream* stream : group_) claims_.push_back({*stream->phase, stream->priority});
  sharing_.share(claims_);
  for (size_t index = 0; index < group_.size(); ++index) {
    Stream& stream = *group_[index];
    stream.mode = Mode::fluid;
    stream.duration = claims_[index].duration;
    if (std::isinf(stream.duration))
      agenda_.remove(stream.number);
    else
      schedule(stream, now_ + Time::from_ps(stream.left * stream.duration));
  }
}

}  // namespace trainyard::flow
