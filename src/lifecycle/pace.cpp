#include "lifecycle/pace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace trainyard {
namespace {

/// A variance from fewer iterations than these is too often far too small.
constexpr uint64_t least_alone = 5;
constexpr uint64_t least_contended = 8;

/// What an iteration's length is taken to vary by, as a share, while too few are known to tell.
constexpr double rough_variation = 0.5;

/// However little a job waits, a change of rhythm is taken to move this share of its time.
constexpr double least_at_stake = 0.04;

/// Neighbours must have been measured through two of a job's iterations; or through this many times its
/// computing, which shows that it does little else but wait for the network.
constexpr int64_t starved = 10;

bool alike(Time a, Time b) {
  return std::abs((a - b).in_ps()) <= 1e-6 * a.in_ps();
}

}  // namespace

Pace::Pace(Time since, bool contended, const Exposure& exposure)
    : since_(since),
      contended_(contended),
      least_measured_(exposure.least_measured),
      computing_(exposure.computing),
      has_jitter_(exposure.has_jitter) {}

void Pace::add(const WholeIteration& iteration) {
  last_ = iteration.iteration;
  const Time length = iteration.end - std::exchange(end_, iteration.end);
  if (++ends_ == 1) {
    begin_ = end_;
    return;
  }
  if (iterations() == 1) beat_ = length;
  steady_ = alike(length, std::exchange(latest_, length)) ? steady_ + 1 : 1;
  figures_ += iteration.figures;
  const double lead = (end_ - begin_ - beat_ * iterations()).in_ps();
  squared_steps_ += (lead - lead_) * (lead - lead_);
  lead_ = lead;
  squared_leads_ += lead * lead;
  numbered_leads_ += lead * static_cast<double>(iterations());
}

/// Of the mean length. A lone job's iterations are independent. A contended job's beat against their
/// neighbours', so theirs comes from how far their ends stray from a straight line, whose square is a sixth
/// of their sum's variance if they are independent, and less or more as they cancel or drift.
double Pace::variance() const {
  const auto count = static_cast<double>(iterations());
  const double slope = lead_ / count;
  if (!contended_) return (squared_steps_ - count * slope * slope) / (count - 1) / count;
  const double squared_numbers = count * (count + 1) * (2 * count + 1) / 6;
  const double straying =
      (squared_leads_ - 2 * slope * numbered_leads_ + slope * slope * squared_numbers) / count;
  return 6 * straying / (count * count);
}

bool Pace::is_level_with(const Pace& other) const {
  return alike(latest_, other.latest_);
}

Time Pace::spread() const {
  return Time::from_ps(std::sqrt(std::max(variance(), 0.0)));
}

std::optional<Forecast> Pace::forecast(uint64_t total, Tolerance tolerance, Time now) const {
  const auto [error, unseen_drift] = tolerance;
  if (iterations() < least_measured_) return std::nullopt;
  const bool enough = iterations() >= (contended_ ? least_contended : least_alone);
  const bool stalled = now - end_ > end_ - begin_;
  if (!enough || stalled) return contended_ ? rough_forecast(total, error, now) : std::nullopt;
  const double length = period().in_ps();
  if (length == 0) return std::nullopt;
  const double allowed = error * length * error * length;
  // Another rhythm changes only the time that is spent waiting for the network.
  const double at_stake =
      has_jitter_ ? std::clamp(2 * (length - computing_.in_ps()), least_at_stake * length, length) : length;
  const double unseen = contended_ ? unseen_drift * at_stake / static_cast<double>(iterations()) : 0;
  const double doubt = variance() + unseen * unseen;
  return Forecast{period(), static_cast<double>(total) * (doubt <= allowed ? 1 : allowed / doubt)};
}

/// A job that is much slower than its neighbours gets through few iterations while they sleep, so even a poor
/// count of those is a small part of its total.
std::optional<Forecast> Pace::rough_forecast(uint64_t total, double error, Time now) const {
  const Time watched = now - since_;
  const double allowed_iterations = error * static_cast<double>(total);
  if (allowed_iterations < 1 || watched <= Time() || (ends_ < 3 && watched < computing_ * starved))
    return std::nullopt;
  const Time counted = ends_ == 0 ? watched * 4 : watched / ends_;
  const Time guess = ends_ < 2 ? counted : std::max(period(), watched / (ends_ + 1));
  if (guess == Time()) return std::nullopt;
  const double doubt = rough_variation * std::sqrt(static_cast<double>(ends_ + 2));
  return Forecast{guess, allowed_iterations / doubt * watched.in_ps() / guess.in_ps(), true};
}

}  // namespace trainyard
