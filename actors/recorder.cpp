#include "actors/recorder.hpp"

#include <algorithm>
#include <iterator>

namespace trainyard {

Recorder::Recorder(std::span<Observer* const> observers) : observers_(observers) {
  for (Observer* observer : observers) {
    if (observer->interests().iterations) of_iterations_.push_back(observer);
    if (observer->interests().chunks) of_chunks_.push_back(observer);
  }
}

uint64_t Recorder::add(RecordBatch batch) {
  std::move(batch.cluster.begin(), batch.cluster.end(), std::back_inserter(cluster_));
  for (std::vector<IslandRecord>& records : batch.islands) {
    if (!std::ranges::is_sorted(records, {}, &IslandRecord::stamp))
      std::ranges::stable_sort(records, {}, &IslandRecord::stamp);
    runs_.push_back({std::move(records), 0, runs_added_++});
    std::push_heap(runs_.begin(), runs_.end());
  }

  const Stamp end{batch.watermark};
  for (uint64_t told = 0;;) {
    const Stamp& of_cluster = cluster_.empty() ? end : std::min(cluster_.front().stamp, end);
    if (!runs_.empty() && runs_.front().stamp() < of_cluster) {
      std::pop_heap(runs_.begin(), runs_.end());
      Run& run = runs_.back();
      const IslandRecord& record = run.records[run.next++];
      told += size_of(record);
      std::visit([&](const auto& content) { tell(record.stamp.job, content); }, record.content);
      run.next == run.records.size() ? runs_.pop_back() : std::push_heap(runs_.begin(), runs_.end());
    } else if (of_cluster < end) {
      cluster_.front().replay(*this);
      cluster_.pop_front();
      ++told;
    } else {
      return told;
    }
  }
}

void Recorder::tell(JobId /*job*/, const std::vector<IterationRecord>& ranks) const {
  for (Observer* observer : of_iterations_) observer->iteration_finished(ranks);
}

void Recorder::tell(JobId job, const SkippedIterations& skipped) const {
  for (Observer* observer : of_iterations_)
    observer->iterations_skipped(job, skipped.first, skipped.count, skipped.time);
}

void Recorder::tell(JobId job, ChunkRecord chunk) const {
  chunk.plan = plans_.at(job).at(chunk.communicator).plan.get();
  for (Observer* observer : of_chunks_) observer->chunk_ended(chunk);
}

void Recorder::tell(JobId /*job*/, const DecisionRecord& decision) const {
  for (Observer* observer : of_chunks_) observer->scheduler_decided(decision);
}

}  // namespace trainyard
