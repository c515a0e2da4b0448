#include "prediction/contention.hpp"

#include <algorithm>

namespace trainyard {
namespace {

using ByInstant = Contender::ByInstant;

/// A collective spends longer in the instants that slow it, so their times add up, and not their paces.
double mean_slowdown(const ByInstant& paces) {
  float sum = 0;
  for (const float pace : paces) sum += 1 / pace;
  return sum / Contender::instants;
}

}  // namespace

double Contender::time() const {
  double sum = 0;
  for (size_t size = 0; size < burst_.sizes.size(); ++size) sum += burst_.sizes[size].time * slowdowns_[size];
  return sum;
}

// An odd stride visits every instant once, and two jobs' strides are unrelated.
void Contender::spread_over(double period, uint64_t random_bits) {
  const size_t stride = random_bits % instants | 1;
  const size_t first = random_bits / instants % instants;
  double end = static_cast<double>(random_bits >> 32) / 0x1p32;
  utilisation_.fill(0);
  in_flight_.fill(0);
  size_t taken = 0;
  for (size_t size = 0; size < burst_.sizes.size(); ++size) {
    const Burst::SizeClass& own = burst_.sizes[size];
    end += own.time * slowdowns_[size] / std::max(period, time()) * instants;
    const auto utilisation = static_cast<float>(own.utilisation / slowdowns_[size]);
    for (; taken < std::min(static_cast<size_t>(end), instants); ++taken) {
      const size_t instant = (first + taken * stride) % instants;
      utilisation_[instant] = utilisation;
      in_flight_[instant] = own.in_flight;
    }
  }
}

void Contention::add(const Contender& contender) {
  for (const Burst::LinkLoad& link : contender.burst_.links)
    uses_[link.link].push_back({&contender, contender.job_, link.load, link.channels});
}

void Contention::remove(const Contender& contender) {
  for (const Burst::LinkLoad& link : contender.burst_.links)
    std::erase_if(uses_[link.link], [&](const Use& use) { return use.contender == &contender; });
}

bool Contention::may_fill(const Burst::LinkLoad& own, JobId job) const {
  float load = own.load;
  for (const Use& use : uses_[own.link]) load += use.job == job ? 0 : use.load;
  return load > 1.0001F;
}

// On each link it gets what the others leave, or its share by packets in flight if that is more. It goes at
// the pace of its worst link.
void Contention::slow_down(Contender& contender) const {
  const std::vector<Burst::SizeClass>& sizes = contender.burst_.sizes;
  std::array<ByInstant, Burst::most_sizes> paces{};
  for (ByInstant& pace : paces) pace.fill(1);
  bool is_hindered = false;
  for (const Burst::LinkLoad& own : contender.burst_.links) {
    if (!may_fill(own, contender.job_)) continue;
    is_hindered = true;
    ByInstant taken{};
    ByInstant queued{};
    for (const Use use : uses_[own.link]) {
      if (use.job == contender.job_) continue;
      for (size_t instant = 0; instant < Contender::instants; ++instant) {
        taken[instant] += use.load * use.contender->utilisation_[instant];
        queued[instant] += use.channels * use.contender->in_flight_[instant];
      }
    }
    for (size_t size = 0; size < sizes.size(); ++size) {
      const float pace_per_share = 1 / (own.load * sizes[size].utilisation);
      const float in_flight = own.channels * sizes[size].in_flight;
      for (size_t instant = 0; instant < Contender::instants; ++instant) {
        const float fair = in_flight / (in_flight + queued[instant]);
        const float left = 1 - taken[instant];
        const float pace = (fair > left ? fair : left) * pace_per_share;
        paces[size][instant] = pace < paces[size][instant] ? pace : paces[size][instant];
      }
    }
  }
  for (size_t size = 0; size < sizes.size(); ++size)
    contender.slowdowns_[size] = is_hindered ? mean_slowdown(paces[size]) : 1;
}

}  // namespace trainyard
