#include "lifecycle/launch.hpp"

namespace trainyard {

uint64_t JobProgress::by(Time now) const {
  uint64_t ended = iterations;
  for (const Run& run : coming) {
    if (now < run.begin) break;
    if (now < run.begin + run.period * run.count)
      return ended + static_cast<uint64_t>((now - run.begin).ticks() / run.period.ticks());
    ended += run.count;
  }
  return ended;
}

}  // namespace trainyard
