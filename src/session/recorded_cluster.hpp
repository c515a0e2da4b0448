#pragma once

#include <map>
#include <optional>
#include <string>

#include "actors/simulate.hpp"
#include "workload/models.hpp"

namespace trainyard {

/// Measures how fast models train, alone and packed, on the cluster where a trace was recorded.
class RecordedCluster {
 public:
  /// `file` is an experiment, whose workload is not used. It need not repeat the models of `replay`.
  RecordedCluster(const Experiment& replay, const Extensions& extensions, const FilePath& file,
                  InputFiles& files);
  RecordedCluster(const RecordedCluster&) = delete;
  RecordedCluster& operator=(const RecordedCluster&) = delete;

  /// Nothing if the job does not fit that cluster.
  std::optional<IterationPace> pace(const std::string& model, uint32_t gpus, const LayoutSettings* layout,
                                    ActorRuntime& runtime, const std::atomic<bool>* stop);

 private:
  Field named_at_;
  Experiment experiment_;
  Models models_;
  Scenario scenario_;
  std::map<std::tuple<std::string, uint32_t, const LayoutSettings*>, std::optional<IterationPace>> known_;
};

}  // namespace trainyard
