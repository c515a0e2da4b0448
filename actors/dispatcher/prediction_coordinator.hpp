#pragma once

#include "actors/dispatcher/coordinator.hpp"
#include "actors/dispatcher/record_feed.hpp"
#include "actors/dispatcher/run_actors.hpp"
#include "prediction/predictor.hpp"

namespace trainyard {

/// Steps the supervisor and the predictor in turn. Such a run has no islands.
class PredictionCoordinator final : public Coordinator {
 public:
  /// Both must outlive it.
  PredictionCoordinator(const Run& run, RecordFeed& records);

  bool advance() override;
  bool done() const override { return supervisor_.done(); }
  Time now() const override { return now_; }
  JobTable& jobs() override { return jobs_; }
  Time watermark() const override { return done() ? Time::never() : now_; }
  Outcome take_outcome() override;

 private:
  void enter(const PredictedDeparture& predicted);

  const Run& run_;
  RecordFeed& records_;
  JobTable jobs_;
  Launcher launcher_;
  Predictor predictor_;
  Supervisor supervisor_;
  Time now_;
};

}  // namespace trainyard
