#pragma once

#include <deque>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "actors/protocol.hpp"
#include "collectives/collective_queue.hpp"

namespace trainyard {

class Recorder;

/// Something that the dispatcher has done.
struct ClusterRecord {
  Stamp stamp;
  std::function<void(Recorder&)> replay;
};

/// Records on their way from the dispatcher to the recorder.
struct RecordBatch {
  std::vector<ClusterRecord> cluster;              ///< In order.
  std::vector<std::vector<IslandRecord>> islands;  ///< Those of one report each.
  Time watermark;                                  ///< No later batch has a record before this.
};

/// Merges the records of the dispatcher and the islands, and tells observers of them in order of their
/// stamps.
class Recorder {
 public:
  /// The observers must outlive it.
  explicit Recorder(std::span<Observer* const> observers);

  /// Returns the size of the records that it has passed on. It keeps the others.
  uint64_t add(RecordBatch batch);

  // For the cluster record that is being replayed.
  Time now() const { return cluster_.front().stamp.at; }
  std::span<Observer* const> observers() const { return observers_; }
  void set_plans(JobId job, std::vector<OpenCommunicator> plans) { plans_[job] = std::move(plans); }
  void forget_plans(JobId job) { plans_.erase(job); }

 private:
  /// The records of one report, in order.
  struct Run {
    std::vector<IslandRecord> records;
    size_t next = 0;
    uint64_t number = 0;

    const Stamp& stamp() const { return records[next].stamp; }

    /// For a heap with the earliest first.
    bool operator<(const Run& other) const {
      return std::tie(stamp(), number) > std::tie(other.stamp(), other.number);
    }
  };

  void tell(JobId job, const std::vector<IterationRecord>& ranks) const;
  void tell(JobId job, const SkippedIterations& skipped) const;
  void tell(JobId job, ChunkRecord chunk) const;
  void tell(JobId job, const DecisionRecord& decision) const;

  std::span<Observer* const> observers_;
  std::vector<Observer*> of_iterations_;
  std::vector<Observer*> of_chunks_;
  std::unordered_map<JobId, std::vector<OpenCommunicator>> plans_;
  std::deque<ClusterRecord> cluster_;
  std::vector<Run> runs_;  ///< A heap.
  uint64_t runs_added_ = 0;
};

}  // namespace trainyard
