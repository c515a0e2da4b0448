#pragma once

#include <algorithm>
#include <optional>

#include "lifecycle/exposure.hpp"
#include "lifecycle/ledger.hpp"

namespace trainyard {

/// How wrong a forecast may be.
struct Tolerance {
  double error = 0;  ///< The relative standard error of the job's whole run time.
  /// Contending jobs may look steady and later fall into another rhythm. That counts as an error of this many
  /// iterations in the time measured.
  double unseen_drift = 0;
};

/// How a job would go on if its neighbours stayed the same.
struct Forecast {
  Time period;
  /// How many iterations may be skipped at that period.
  double reach = 0;
  /// It rests on so few iterations that the job's phase means nothing.
  bool rough = false;
};

/// Measures a job's iterations, and says for how many more their mean may stand.
class Pace {
 public:
  /// Measures from `since`. A `contended` job's iterations depend on their neighbours.
  Pace(Time since, bool contended, const Exposure& exposure);

  /// The first one only marks the beginning, since part of it came before.
  void add(const WholeIteration& iteration);

  /// For a job of `total` iterations. Nothing while too little has been seen.
  std::optional<Forecast> forecast(uint64_t total, Tolerance tolerance, Time now) const;

  /// The standard error of the period that the measurements themselves show.
  Time spread() const;

  /// How many of the latest iterations were as long as the last, but for rounding.
  uint64_t steady_iterations() const { return steady_; }

  /// Whether its last iteration was as long as `other`'s, but for rounding.
  bool is_level_with(const Pace& other) const;

  uint64_t iterations() const { return std::max<uint64_t>(ends_, 1) - 1; }

  /// When `iteration` would end at this pace. Like the figures, it needs a measured iteration.
  Time expected_end(uint64_t iteration) const { return end_ + period() * (iteration - last_); }
  IterationFigures mean_figures() const { return figures_.scaled(1, iterations()); }

 private:
  Time period() const { return (end_ - begin_) / iterations(); }
  double variance() const;
  std::optional<Forecast> rough_forecast(uint64_t total, double error, Time now) const;

  Time since_;
  bool contended_;
  uint64_t least_measured_;
  Time computing_;
  bool has_jitter_;

  uint64_t ends_ = 0;
  uint64_t last_ = 0;  ///< The iteration that ended at `end_`.
  Time begin_;
  Time end_;
  Time latest_;  ///< The last iteration's length.
  uint64_t steady_ = 0;
  IterationFigures figures_;

  // Sums for `variance`, of each end's lead over a steady beat of the first iteration's length.
  Time beat_;
  double lead_ = 0;
  double squared_leads_ = 0;
  double numbered_leads_ = 0;
  double squared_steps_ = 0;
};

}  // namespace trainyard
