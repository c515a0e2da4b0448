#include "network/flow/stream.hpp"

#include <algorithm>

namespace trainyard::flow {

Stream::Stream(Communicator& owner, uint32_t turn)
    : tie_break(2 * owner.id + turn), communicator(owner), gate(*owner.plan) {}

void Stream::take(Size& next) {
  size = &next;
  phase = next.demands.data();
  end = phase + next.demands.size();
  priority = communicator.priority;
  ended.clear();
}

void Stream::start_together(Time now) {
  all_started = true;
  since = now;
  priority = communicator.priority;
  starts.assign(1, {now, {0, static_cast<MemberId>(communicator.plan->members.size())}});
}

void Stream::begin_phase(Time now) {
  mode = Mode::fluid;
  since = now;
  left = 1;
  duration = phase->alone;
  priority = communicator.priority;
}

Time Stream::coast() {
  mode = Mode::coasting;
  duration = phase->alone;
  double time = left * duration;
  for (const Demand* later = phase + 1; later != end; ++later) time += later->alone;
  return Time::from_ps(time);
}

void Stream::catch_up(Time now) {
  double elapsed = (now - since).in_ps();
  while (mode == Mode::coasting && phase + 1 != end && elapsed >= left * duration) {
    elapsed -= left * duration;
    left = 1;
    duration = (++phase)->alone;
    priority = communicator.priority;
  }
  left = std::max(left - elapsed / duration, 0.0);
  since = now;
}

void Stream::resume_as_fluid(Time now, double share_done) {
  begin_phase(now);
  since -= coast().scaled(share_done);
  catch_up(now);
}

}  // namespace trainyard::flow
