#include "network/flow/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace trainyard::flow {
namespace {

constexpr double starved = std::numeric_limits<double>::infinity();

/// A link with a queue may stand idle for this share of the time, and a fluid may go slower than it could by
/// this share, before anything is worked out again.
constexpr double slack = 4e-3;

/// Less of a link than this is an error of rounding.
constexpr double rounding = 1e-6;

/// After so many fits in one settling a queue may only grow. That slows fluids and so overfills no other
/// link, which brings the settling to an end.
constexpr uint32_t most_fits = 20;

}  // namespace

void Sharing::add(Stream& stream) {
  if (ports_.size() < links_.size()) ports_.resize(links_.size());
  Stream::Claim& claim = stream.claim;
  claim.fluid.reset(*stream.phase, slots_);
  claim.shared_links.clear();
  for (const Phase::Load& load : stream.phase->phase->loads) {
    std::vector<Use>& uses = ports_[load.number].uses;
    const auto place = std::ranges::upper_bound(uses, stream.priority, {}, &Use::priority);
    const double queue = place != uses.begin() && place[-1].priority == stream.priority ? place[-1].queue : 0;
    const bool is_shared = !uses.empty();
    if (is_shared) {
      claim.fluid.change_delay(load, 0, queue);
      claim.shared_links.push_back(load.number);
      if (!std::exchange(uses[0].is_shared, true)) uses[0].stream->claim.shared_links.push_back(load.number);
      unsettle(load.number);
    }
    uses.insert(place,
                {&stream, &load, load.busy * stream.phase->packets, queue, stream.priority, is_shared});
  }
  claim.duration = claim.known_duration = claim.fluid.needs();
}

void Sharing::remove(Stream& stream) {
  for (const Phase::Load& load : stream.claim.fluid.demand().phase->loads) {
    std::vector<Use>& uses = ports_[load.number].uses;
    uses.erase(std::ranges::find(uses, &stream, &Use::stream));
    if (!uses.empty() && (uses.back().queue > 0 || uses.front().priority != uses.back().priority))
      unsettle(load.number);
  }
}

void Sharing::forget(LinkNumber link) {
  if (link < ports_.size() && std::exchange(ports_[link].is_unsettled, false)) std::erase(unsettled_, link);
}

void Sharing::unsettle(LinkNumber link) {
  if (!std::exchange(ports_[link].is_unsettled, true)) unsettled_.push_back(link);
}

std::span<Stream* const> Sharing::settle() {
  ++settlings_;
  changed_.clear();
  // The list grows as it is worked through.
  for (size_t next = 0; next < unsettled_.size();) fit(unsettled_[next++]);
  unsettled_.clear();
  for (Stream* stream : changed_) stream->claim.has_changed = false;
  return changed_;
}

double Sharing::utilisation(std::span<const Use> level) {
  double total = 0;
  for (const Use& use : level) total += use.busy / use.stream->claim.duration;
  return total;
}

void Sharing::fit(LinkNumber link) {
  Port& port = ports_[link];
  port.is_unsettled = false;
  if (std::exchange(port.settling, settlings_) != settlings_) port.fits = 0;
  double free = 1;
  for (auto begin = port.uses.begin(); begin != port.uses.end();) {
    const std::span level(begin, std::find_if(begin, port.uses.end(), [&](const Use& use) {
                            return use.priority != begin->priority;
                          }));
    begin += std::ssize(level);
    const auto is_slack = [&](double used) {
      return level[0].queue > 0 && used < free * (1 - 2 * slack) && port.fits < most_fits;
    };
    double used = utilisation(level);
    const bool was_starved = level[0].queue == starved;
    if (free < rounding ? !was_starved : was_starved || used > free * (1 + rounding) || is_slack(used)) {
      ++port.fits;
      free < rounding ? set_queue(level, starved) : fit_level(level, free);
      for (const Use& use : level) take_new_pace(*use.stream, link);
      used = utilisation(level);
      // The queue may have held back other loops than expected.
      if (is_slack(used)) unsettle(link);
    }
    free = level[0].queue > 0 ? 0 : free - used;
  }
}

void Sharing::fit_level(std::span<Use> level, double free) {
  // A window's worth of the port's time tells which of a fluid's loops a first queue will hold back most.
  const double queue = level[0].queue;
  const double likely_queue = queue > 0 && queue != starved ? queue : slots_ * level[0].load->busy;
  set_queue(level, 0);
  responses_.clear();
  for (const Use& use : level)
    if (Fluid& fluid = use.stream->claim.fluid; fluid.needs() != starved)
      responses_.push_back(fluid.response(*use.load, likely_queue));
  set_queue(level, fitting_queue(responses_, free, rounding / 2));
}

void Sharing::set_queue(std::span<Use> level, double queue) {
  for (Use& use : level)
    use.stream->claim.fluid.change_delay(*use.load, std::exchange(use.queue, queue), queue);
}

/// A slower fluid can only shorten other queues; a faster one can also begin them.
void Sharing::take_new_pace(Stream& stream, LinkNumber fitted) {
  Stream::Claim& claim = stream.claim;
  const double needs = claim.fluid.needs();
  const bool is_faster = needs < claim.duration * (1 - slack);
  if (!is_faster && needs <= claim.duration) return;
  claim.duration = needs;
  if (!std::exchange(claim.has_changed, true)) changed_.push_back(&stream);
  if (!is_faster && needs < claim.known_duration * (1 + slack)) return;
  claim.known_duration = needs;
  std::erase_if(claim.shared_links, [&](LinkNumber link) {
    std::vector<Use>& uses = ports_[link].uses;
    const bool has_company = uses.size() > 1;
    const bool has_levels = uses.front().priority != uses.back().priority;
    if (link != fitted && ((is_faster && has_company) || uses.back().queue > 0 || has_levels)) unsettle(link);
    if (!has_company) uses[0].is_shared = false;
    return !has_company;
  });
}

}  // namespace trainyard::flow
