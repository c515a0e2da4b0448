#include <caf/typed_event_based_actor.hpp>

#include "actors/island/training_job.hpp"

namespace trainyard {
namespace {

/// As with a real network card, work is posted to queues that run by themselves, and only the completion that
/// a process waits for wakes it.
class Worker final : public WorkerActor::base {
 public:
  Worker(caf::actor_config& config, TrainingJob& job) : WorkerActor::base(config), job_(job) {}

 private:
  behavior_type make_behavior() override {
    LocalActors::forward_exceptions(*this);
    return {[this](const Submit& submit) {
      for (const Request& request : submit.requests)
        job_.queue(request.communicator).post(submit.at, request);
      job_.await(submit.rank, submit.awaited);
      return NoReply();
    }};
  }

  TrainingJob& job_;
};

}  // namespace

WorkerActor spawn_worker(LocalActors& actors, TrainingJob& job) {
  return actors.spawn<Worker>(job);
}

}  // namespace trainyard
