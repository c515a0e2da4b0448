#include <caf/typed_event_based_actor.hpp>

#include "actors/dispatcher/run_actors.hpp"
#include "actors/runtime.hpp"
#include "actors/task_clock.hpp"

namespace trainyard {
namespace {

class RunRecorder final : public RecorderActor::base {
 public:
  RunRecorder(caf::actor_config& config, std::shared_ptr<Run> run)
      : RecorderActor::base(config),
        run_(std::move(run)),
        recorder_(run_->options.observers),
        clock_(run_->tasks) {}

 private:
  behavior_type make_behavior() override {
    return {[this](InProcess<RecordRequest>& message) {
      if (!failed_) record(message.content);
    }};
  }

  void record(RecordRequest& request) {
    try {
      clock_.resume();
      clock_.wait_for(request.cause);
      Recorded recorded{recorder_.add(std::move(request.batch))};
      recorded.cause = clock_.mark();
      recorded.work_seconds = clock_.take_seconds();
      anon_send(request.sender, InProcess<Recorded>{recorded});
    } catch (...) {
      failed_ = true;
      anon_send(request.sender, InProcess<std::exception_ptr>{std::current_exception()});
    }
  }

  std::shared_ptr<Run> run_;
  Recorder recorder_;
  TaskClock clock_;
  bool failed_ = false;
};

}  // namespace

RecorderActor spawn_recorder(std::shared_ptr<Run> run) {
  caf::actor_system& system = run->runtime.system().system;
  return spawn_quietly<RunRecorder>(system, std::move(run));
}

}  // namespace trainyard
