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

void Stream::catch_up(Time now) {
  left = std::max(left - (now - since).in_ps() / duration, 0.0);
  since = now;
}

void Stream::resume_as_fluid(Time now, double share_done) {
  double done = share_done * size->fluid_time();
  for (; phase + 1 != end && done >= phase->alone; ++phase) done -= phase->alone;
  mode = Mode::fluid;
  since = now;
  left = std::max(1 - done / phase->alone, 0.0);
}

}  // namespace trainyard::flow
