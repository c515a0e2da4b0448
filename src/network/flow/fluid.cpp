#include "network/flow/fluid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trainyard::flow {

void Fluid::reset(const Demand& demand, double slots) {
  demand_ = &demand;
  slots_ = slots;
  queues_ = starving_ = 0;
  trips_.clear();
}

void Fluid::prepare_loops() {
  if (!trips_.empty()) return;
  const std::vector<Phase::Loop>& loops = demand_->phase->loops;
  times_.resize(2 * loops.size());
  for (const Phase::Loop& loop : loops) {
    const double trips = std::max(loop.packets * demand_->packets / slots_, loop.min_trips);
    times_[loops.size() + trips_.size()] = std::min(trips * loop.round_trip, demand_->alone);
    trips_.push_back(trips);
  }
  for (size_t place = loops.size(); place-- > 1;)
    times_[place] = std::max(times_[2 * place], times_[2 * place + 1]);
}

void Fluid::change_delay(const Phase::Load& load, double from, double to) {
  if (std::isinf(from)) {
    --starving_;
    from = 0;
  }
  if (std::isinf(to)) {
    ++starving_;
    to = 0;
  }
  if (from == to) return;
  queues_ += static_cast<uint32_t>(to > 0) - static_cast<uint32_t>(from > 0);
  prepare_loops();
  for (uint32_t index = load.first_crossing; index < load.end_crossing; ++index) {
    const Phase::Crossing crossing = demand_->phase->crossings[index];
    size_t place = trips_.size() + crossing.loop;
    times_[place] += trips_[crossing.loop] * crossing.times * (to - from);
    for (; place > 1; place /= 2) times_[place / 2] = std::max(times_[place], times_[place ^ 1]);
  }
}

double Fluid::needs() const {
  if (starving_ > 0) return std::numeric_limits<double>::infinity();
  return queues_ == 0 ? demand_->alone : std::max(demand_->alone, times_[1]);
}

Response Fluid::response(const Phase::Load& load, double likely_queue) {
  prepare_loops();
  Response response{load.busy * demand_->packets, needs()};
  for (uint32_t index = load.first_crossing; index < load.end_crossing; ++index) {
    const Phase::Crossing crossing = demand_->phase->crossings[index];
    const double base = times_[trips_.size() + crossing.loop];
    const double slope = trips_[crossing.loop] * crossing.times;
    if (base + slope * likely_queue > response.base + response.slope * likely_queue)
      response = {response.busy, response.elsewhere, base, slope};
  }
  return response;
}

}  // namespace trainyard::flow
