#include "network/flow/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trainyard::flow {
namespace {

constexpr double starved = std::numeric_limits<double>::infinity();

/// Queues are fitted one at a time, over and over, until each is within this share of a full link.
constexpr double fit_tolerance = 1e-3;
constexpr int max_sweeps = 50;

/// Less of a link than this is the error of the tolerance, and no room for a lower priority.
constexpr double least_free = 1e-6;

}  // namespace

void Sharing::share(std::span<Claim> claims) {
  place_of_link_.resize(links_.size(), none);
  for (auto begin = claims.begin(); begin != claims.end();) {
    const auto end = std::find_if(begin, claims.end(),
                                  [&](const Claim& claim) { return claim.priority != begin->priority; });
    share_level({begin, end}, end == claims.end());
    begin = end;
  }
  for (const Port& port : ports_) place_of_link_[port.link] = none;
  ports_.clear();
}

void Sharing::share_level(std::span<Claim> claims, bool is_last) {
  const bool below_others = !ports_.empty();
  flows_.clear();
  uses_.clear();
  loops_.clear();
  level_ports_.clear();
  for (const Claim& claim : claims) {
    flows_.push_back({&claim.demand, claim.demand.alone});
    add_uses(flows_.size() - 1, below_others);
  }

  crowded_.clear();
  for (const uint32_t place : level_ports_)
    if (ports_[place].wanted > ports_[place].free * (1 + 1e-9)) crowded_.push_back(place);
  // The queue of the most crowded port often makes all others fit.
  std::sort(crowded_.begin(), crowded_.end(), [this](uint32_t a, uint32_t b) {
    return std::pair(ports_[b].wanted * ports_[a].free, a) < std::pair(ports_[a].wanted * ports_[b].free, b);
  });
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    int changes = 0;
    for (const uint32_t place : crowded_) changes += fit_queue(ports_[place]);
    if (changes == 0) break;
  }

  for (size_t flow = 0; flow < claims.size(); ++flow) claims[flow].duration = flows_[flow].duration;
  if (is_last) return;
  for (const uint32_t place : level_ports_) {
    Port& port = ports_[place];
    port = {.link = port.link, .free = port.queue > 0 ? 0 : port.free - utilisation(port)};
  }
}

void Sharing::add_uses(uint32_t flow, bool below_others) {
  const Demand& demand = *flows_[flow].demand;
  if (below_others)
    for (const Phase::Load& load : demand.phase->loads)
      if (const uint32_t place = place_of_link_[load.number];
          place != none && ports_[place].free < least_free) {
        flows_[flow].duration = starved;
        return;
      }
  const double pace = demand.packets / demand.alone;
  for (const Phase::Load& load : demand.phase->loads) {
    uint32_t& place = place_of_link_[load.number];
    if (place == none) {
      place = ports_.size();
      ports_.push_back({load.number});
    }
    Port& port = ports_[place];
    if (port.first_use == none) level_ports_.push_back(place);
    uses_.push_back({&load, load.busy * demand.packets, flow, port.first_use});
    port.first_use = uses_.size() - 1;
    port.wanted += load.busy * pace;
  }
}

double Sharing::utilisation(const Port& port) const {
  double total = 0;
  for (uint32_t use = port.first_use; use != none; use = uses_[use].next)
    total += uses_[use].busy / flows_[uses_[use].flow].duration;
  return total;
}

bool Sharing::fit_queue(Port& port) {
  const double misfit = utilisation(port) / port.free - 1;
  if (misfit < fit_tolerance && (port.queue == 0 || misfit > -fit_tolerance)) return false;

  // A window's worth of the port's time tells which of a flow's loops a first queue will hold back most.
  const double likely_queue = port.queue > 0 ? port.queue : slots_ * uses_[port.first_use].load->busy;
  responses_.clear();
  for (uint32_t use = port.first_use; use != none; use = uses_[use].next)
    responses_.push_back(withdraw(uses_[use], port.queue, likely_queue));
  port.queue = fitting_queue(responses_, port.free, 1e-6);
  for (uint32_t use = port.first_use; use != none; use = uses_[use].next) add_delay(uses_[use], port.queue);
  return true;
}

Response Sharing::withdraw(const Use& use, double queue, double likely_queue) {
  Flow& flow = flows_[use.flow];
  const Demand& demand = *flow.demand;
  if (flow.first_loop == none) {
    flow.first_loop = loops_.size();
    for (const Phase::Loop& loop : demand.phase->loops) {
      const double trips = std::max(loop.packets * demand.packets / slots_, loop.min_trips);
      loops_.push_back({trips, std::min(trips * loop.round_trip, demand.alone)});
    }
  }
  Response response{use.busy};
  bool was_slowest = false;
  for (uint32_t index = use.load->first_crossing; index < use.load->end_crossing; ++index) {
    const Phase::Crossing crossing = demand.phase->crossings[index];
    LoopState& loop = loops_[flow.first_loop + crossing.loop];
    const double slope = loop.trips * crossing.times;
    loop.duration -= slope * queue;
    was_slowest |= crossing.loop == flow.slowest_loop;
    if (loop.duration + slope * likely_queue > response.base + response.slope * likely_queue)
      response = {use.busy, 0, loop.duration, slope};
  }
  if (was_slowest && queue > 0) find_slowest_loop(flow);
  response.elsewhere = flow.duration;
  return response;
}

void Sharing::add_delay(const Use& use, double delay) {
  Flow& flow = flows_[use.flow];
  for (uint32_t index = use.load->first_crossing; index < use.load->end_crossing; ++index) {
    const Phase::Crossing crossing = flow.demand->phase->crossings[index];
    LoopState& loop = loops_[flow.first_loop + crossing.loop];
    loop.duration += loop.trips * crossing.times * delay;
    if (loop.duration <= flow.duration) continue;
    flow.duration = loop.duration;
    flow.slowest_loop = crossing.loop;
  }
}

void Sharing::find_slowest_loop(Flow& flow) {
  flow.duration = flow.demand->alone;
  flow.slowest_loop = none;
  for (uint32_t loop = 0; loop < flow.demand->phase->loops.size(); ++loop) {
    if (loops_[flow.first_loop + loop].duration <= flow.duration) continue;
    flow.duration = loops_[flow.first_loop + loop].duration;
    flow.slowest_loop = loop;
  }
}

}  // namespace trainyard::flow
