// The part of Traffic that moves each collective as one fluid.

#include <cmath>

#include "network/flow/traffic.hpp"

namespace trainyard::flow {

using Mode = Stream::Mode;

void Traffic::put_group_on_fluids(Stream& first) {
  gather_group(first);
  for (Stream* stream : group_) make_fluid(*stream);
}

void Traffic::make_fluid(Stream& stream) {
  const double share_done = stream.mode == Mode::trains ? trains_.cancel(stream.ticket).share_done()
                            : stream.mode == Mode::transfers
                                ? transfers_.cancel(now_, stream.ticket).share_done()
                                : share_done_alone(stream);
  if (!stream.all_started) {
    stream.mode = Mode::held;
    return;
  }
  rehearsal_.time_alone(stream);
  stream.resume_as_fluid(now_, share_done);
  share_links(stream);
}

void Traffic::share_links(Stream& stream) {
  sharing_.add(stream);
  schedule_fluid(stream);
}

void Traffic::schedule_fluid(Stream& stream) {
  stream.duration = stream.claim.duration;
  if (std::isinf(stream.duration))
    agenda_.remove(stream.number);
  else
    schedule(stream, now_ + Time::from_ps(stream.left * stream.duration));
}

void Traffic::begin_next_phase(Stream& stream) {
  sharing_.remove(stream);
  ++stream.phase;
  stream.since = now_;
  stream.left = 1;
  stream.priority = stream.communicator.priority;
  share_links(stream);
}

void Traffic::change_priority_of_fluid(Stream& stream) {
  stream.catch_up(now_);
  if (is_all_queued(stream, stream.left * stream.phase->packets)) return;
  sharing_.remove(stream);
  stream.priority = stream.communicator.priority;
  share_links(stream);
}

void Traffic::settle_fluids() {
  for (Stream* stream : sharing_.settle()) {
    stream->catch_up(now_);
    schedule_fluid(*stream);
  }
}

}  // namespace trainyard::flow
