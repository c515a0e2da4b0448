#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "collectives/chunk_record.hpp"
#include "collectives/compressor.hpp"
#include "collectives/idle_time.hpp"
#include "collectives/scheduler.hpp"
#include "collectives/traffic_tally.hpp"

namespace trainyard {

/// A communicator of a job that has just got its GPUs.
struct OpenCommunicator {
  std::shared_ptr<const RoutedPlan> plan;
  uint32_t gradient_layers = 0;
};

/// Something that the coordinator must do at a later time, because of control latency or compression.
struct Reminder {
  enum class Kind : uint8_t { layer_available, chunk_ended, hand_over, set_priority };
  Kind kind = Kind::hand_over;
  CommunicatorId communicator = 0;
  uint32_t argument = 0;  ///< The member for `hand_over`, the priority for `set_priority`.
  AvailableLayer layer;
};

/// Where the coordinator's decisions go. All but reminders take effect at once.
class CoordinatorOutbox {
 public:
  virtual ~CoordinatorOutbox() = default;

  virtual void open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan) = 0;
  virtual void close(CommunicatorId id, const RoutedPlan& plan) = 0;
  virtual void declare(CommunicatorId id, uint64_t elements) = 0;
  virtual void set_priority(CommunicatorId id, uint32_t priority) = 0;
  virtual void hand_over(CommunicatorId id, MemberId member, WorkerId worker) = 0;
  virtual void complete(JobId job, RankId rank, const Completion& completion) = 0;
  virtual void remind(Time at, const Reminder& reminder) = 0;

  /// Asks for `decide` once everything else at this instant has been handled.
  virtual void want_decision() = 0;

  virtual void chunk_ended(const ChunkRecord& /*chunk*/) {}
};

/// Stands between training processes and workers, for the whole cluster: it gathers requests into layers for
/// the scheduler, hands chunks over, and works out when each ends.
class Coordinator final : private SchedulerControls {
 public:
  /// Everything given must outlive it. `scheduler` is null for `none`.
  Coordinator(const Settings& settings, const Topology& topology, std::unique_ptr<Scheduler> scheduler,
              CoordinatorOutbox& outbox);
  ~Coordinator() override;

  void open_job(JobId job, DrawOrigin origin, std::span<const OpenCommunicator> communicators);

  /// Abandons what the job has under way, and returns the packets that its workers have sent.
  uint64_t close_job(JobId job);

  void request_ready(JobId job, const Request& request);

  /// All the data of the member's oldest unreported chunk is there.
  void data_arrived(Time now, CommunicatorId id, MemberId member);

  void remember(Time now, const Reminder& reminder);

  DecisionRecord decide(Time now);

  /// For a scheduler that reads idle time; see IdleTime.
  void note_computing(JobId job, RankId rank, std::span<const Interval> stretches, Time now);

  /// Fast-forward has skipped iterations of a job that has simulated `simulated` whole ones since it was
  /// opened.
  void credit(JobId job, uint64_t skipped, uint64_t simulated);

  /// The packets of the jobs closed so far, by link.
  const std::vector<PlannedPackets>& planned_packets() const { return planned_packets_; }

  /// Who waits for what among an open job's processes, a line each.
  std::vector<std::string> describe_waits(JobId job) const;

 private:
  struct Communicator;
  struct OpenJob {
    CommunicatorId first = 0;
    uint32_t count = 0;
    IdleTime idle;
  };

  const Jobs& active() const override { return active_; }
  const std::vector<const ScheduledJob*>& changed() const override { return changed_; }
  void start_chunk(const ScheduledJob& job, const AvailableLayer& layer, uint64_t elements) override;
  void set_priority(const ScheduledJob& job, uint32_t priority) override;
  double idle_seconds(const ScheduledJob& job) override;

  void add_chunk(Communicator& communicator, uint64_t request, uint32_t layer, uint64_t elements, bool last);
  void release(Communicator& communicator, MemberId member, Time earliest);
  void hand_over(Communicator& communicator, MemberId member);
  void end_chunks(Communicator& communicator, MemberId member);
  void after_latency(const Reminder& reminder);
  void note_change(Communicator& communicator);

  const Settings& settings_;
  const Topology& topology_;
  std::unique_ptr<Scheduler> scheduler_;
  CoordinatorOutbox& outbox_;
  Time now_;

  std::unordered_map<JobId, OpenJob> jobs_;
  std::vector<std::unique_ptr<Communicator>> communicators_;  ///< By number; null once closed.
  Jobs active_;
  std::vector<const ScheduledJob*> changed_;
  bool decision_wanted_ = false;
  DecisionRecord decision_;
  std::vector<PlannedPackets> planned_packets_;
};

}  // namespace trainyard
