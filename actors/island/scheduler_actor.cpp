#include "actors/island/scheduler_actor.hpp"

#include <caf/typed_event_based_actor.hpp>

#include "collectives/scheduler_driver.hpp"

namespace trainyard {
namespace {

class CollectiveScheduler final : public SchedulerActor::base {
 public:
  CollectiveScheduler(caf::actor_config& config, IslandState& island, std::unique_ptr<SchedulerDriver> driver,
                      JobId first_job)
      : SchedulerActor::base(config), island_(island), driver_(std::move(driver)), first_job_(first_job) {}

 private:
  behavior_type make_behavior() override {
    LocalActors::forward_exceptions(*this);
    return {[this](const News& news) {
      for (const SchedulerNews& item : news.items) driver_->hear(item);
      const std::optional<DecisionRecord> decision =
          news.ends_instant ? driver_->decide(news.at) : std::nullopt;
      if (decision && island_.context.interests.chunks) island_.record(first_job_, *decision);
      return NoReply();
    }};
  }

  IslandState& island_;
  std::unique_ptr<SchedulerDriver> driver_;
  JobId first_job_;
};

}  // namespace

SchedulerActor spawn_scheduler(IslandState& island, std::span<CollectiveQueue* const> queues,
                               JobId first_job) {
  const IslandContext& context = island.context;
  return island.actors.spawn<CollectiveScheduler>(
      island, std::make_unique<SchedulerDriver>(context.scheduler, context.scenario.settings, queues),
      first_job);
}

}  // namespace trainyard
