#include <algorithm>

#include "actors/directory.hpp"
#include "actors/spawn.hpp"

namespace trainyard {
namespace {

class SchedulerShell final : public SchedulerActor::base, private CoordinatorOutbox {
 public:
  SchedulerShell(caf::actor_config& config, PostOffice& office, const Scenario& scenario,
                 std::unique_ptr<Scheduler> scheduler, const Partition* partition,
                 std::vector<Observer*> observers)
      : SchedulerActor::base(config),
        office_(office),
        partition_(partition),
        has_priorities_(scenario.scheduler().uses_priorities),
        observers_(std::move(observers)),
        attempts_(scenario.jobs.size()),
        coordinator_(scenario.settings, *scenario.topology, std::move(scheduler), *this) {}

  const Coordinator& coordinator() const { return coordinator_; }

 private:
  behavior_type make_behavior() override {
    return {
        [this](const msg::Arrived& arrived) {
          coordinator_.data_arrived(now(), arrived.communicator, arrived.member);
        },
        [this](const msg::Ready& ready) {
          if (is_open(ready.attempt)) coordinator_.request_ready(ready.attempt.job, ready.request);
        },
        [this](const msg::Schedule&) {
          const DecisionRecord decision = coordinator_.decide(now());
          for (Observer* observer : observers_) observer->scheduler_decided(decision);
        },
        [this](const msg::Remind& remind) { coordinator_.remember(now(), remind.reminder); },
        [this](const msg::Computing& computing) {
          if (is_open(computing.attempt))
            coordinator_.note_computing(computing.attempt.job, computing.rank, computing.stretches, now());
        },
        [this](const msg::Credit& credit) {
          coordinator_.credit(credit.attempt.job, credit.skipped, credit.simulated);
        },
        [this](const msg::OpenJob& opened) {
          attempts_[opened.attempt.job] = opened.attempt.number;
          coordinator_.open_job(opened.attempt.job, opened.origin, opened.communicators);
        },
        [this](const msg::CloseJob& closed) {
          attempts_[closed.attempt.job] = 0;
          office_.send(now(), msg::JobClosed{{closed.attempt}, coordinator_.close_job(closed.attempt.job)});
        },
    };
  }

  Time now() const { return office_.now(); }
  bool is_open(Attempt attempt) const { return attempts_[attempt.job] == attempt.number; }
  uint32_t shard_count() const { return partition_ ? partition_->shards() : 1; }
  uint32_t shard_of(WorkerId worker) const { return partition_ ? partition_->shard_of_worker(worker) : 0; }

  void open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan) override {
    for (uint32_t shard = 0; shard < shard_count(); ++shard)
      office_.send_out(shard, now(), msg::OpenPlan{{id}, plan});
    member_shards_.resize(id + 1);
    std::vector<uint32_t>& shards = member_shards_[id];
    const std::vector<bool> receives = plan->receivers();
    for (MemberId member = 0; member < plan->members.size(); ++member) {
      const WorkerId worker = plan->members[member].worker;
      office_.send_out(shard_of(worker), now(), msg::Enrol{{worker, id, member}, receives[member]});
      if (std::find(shards.begin(), shards.end(), shard_of(worker)) == shards.end())
        shards.push_back(shard_of(worker));
    }
  }

  void close(CommunicatorId id, const RoutedPlan& plan) override {
    for (MemberId member = 0; member < plan.members.size(); ++member) {
      const WorkerId worker = plan.members[member].worker;
      office_.send_out(shard_of(worker), now(), msg::Leave{{worker, id, member}});
    }
    for (uint32_t shard = 0; shard < shard_count(); ++shard)
      office_.send_out(shard, now(), msg::ClosePlan{{id}});
    member_shards_[id] = std::vector<uint32_t>();
  }

  void declare(CommunicatorId id, uint64_t elements) override {
    for (const uint32_t shard : member_shards_[id])
      office_.send_out(shard, now(), msg::Declare{{id}, elements});
  }

  void set_priority(CommunicatorId id, uint32_t priority) override {
    if (!has_priorities_)
      throw std::logic_error("the scheduler set a priority; its entry must say uses_priorities");
    for (const uint32_t shard : member_shards_[id])
      office_.send_out(shard, now(), msg::SetPriority{{id}, priority});
  }

  void hand_over(CommunicatorId id, MemberId member, WorkerId worker) override {
    office_.send_out(shard_of(worker), now(), msg::HandOver{{worker, id, member}});
  }

  void complete(JobId job, RankId rank, const Completion& completion) override {
    office_.send(now(), msg::Completed{{{job, attempts_[job]}, rank}, completion});
  }

  void remind(Time at, const Reminder& reminder) override { office_.send(at, msg::Remind{{}, reminder}); }
  void want_decision() override { office_.send(now(), msg::Schedule{}); }

  void chunk_ended(const ChunkRecord& chunk) override {
    for (Observer* observer : observers_) observer->chunk_ended(chunk);
  }

  PostOffice& office_;
  const Partition* partition_;
  bool has_priorities_;
  std::vector<Observer*> observers_;
  std::vector<uint32_t> attempts_;                    ///< By job; 0 while it is not running.
  std::vector<std::vector<uint32_t>> member_shards_;  ///< By communicator.
  Coordinator coordinator_;
};

}  // namespace

const Coordinator& spawn_scheduler(PostOffice& office, const Scenario& scenario,
                                   std::unique_ptr<Scheduler> scheduler, const Partition* partition,
                                   std::vector<Observer*> chunk_observers) {
  Directory& directory = office.directory();
  directory.scheduler = directory.spawn<SchedulerShell>(office, scenario, std::move(scheduler), partition,
                                                        std::move(chunk_observers));
  return Directory::object_of<SchedulerShell>(directory.scheduler).coordinator();
}

}  // namespace trainyard
