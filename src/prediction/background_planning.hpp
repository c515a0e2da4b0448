#pragma once

#include <memory>

#include "prediction/predicted_job.hpp"

namespace trainyard {

/// Plans large jobs on other threads, ahead of their first reviews. Planning is most of a predicted run's
/// work.
class BackgroundPlanning {
 public:
  /// `threads` include the caller's. The jobs that it is given must outlive it, unless they are finished.
  explicit BackgroundPlanning(uint32_t threads);
  ~BackgroundPlanning();

  void begin(PredictedJob& job);

  /// Returns once the job is planned, and helps meanwhile.
  void finish(PredictedJob& job);

 private:
  struct Tasks;
  std::unique_ptr<Tasks> tasks_;  ///< Null on one thread.
};

}  // namespace trainyard
