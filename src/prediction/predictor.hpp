#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "dispatch/rank_heap.hpp"
#include "lifecycle/supervisor.hpp"
#include "prediction/background_planning.hpp"

namespace trainyard {

/// Runs jobs without simulating their iterations. Each job's pace is reviewed a fixed number of times in its
/// life, so that a job costs the same however often its neighbours come and go.
class Predictor final : public Trainers {
 public:
  /// `scenario` must outlive it. Its results do not depend on `threads`.
  Predictor(const Scenario& scenario, Probe probe, uint32_t threads,
            std::function<void(const PredictedDeparture&)> on_departure);

  void launch(Launch launch, Time now) override;
  void stop(const std::vector<JobId>& jobs, Time now) override;
  uint64_t iterations_done(JobId job, Time now) const override { return running_[job]->iterations_done(now); }

  /// When it next has a finish or a review.
  Time next_time() const { return agenda_.empty() ? Time::never() : agenda_.top().key; }

  /// Carries out all that is due at that time.
  void advance();

  uint64_t reviews() const { return reviews_; }

 private:
  void review(std::span<PredictedJob* const> jobs, Time now);
  void remove(JobId job, Time now, bool finished);

  const Scenario& scenario_;
  std::function<void(const PredictedDeparture&)> on_departure_;
  double review_interval_;  ///< As a share of a job's length, like the next.
  double planning_time_;
  PaceTables tables_;
  Contention contention_;
  std::vector<std::unique_ptr<PredictedJob>> running_;  ///< By job.
  BackgroundPlanning planning_;
  HeapPlaces places_;
  RankHeap<> agenda_{places_};
  uint64_t reviews_ = 0;
};

}  // namespace trainyard
