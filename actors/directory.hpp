#pragma once

#include <caf/actor_system.hpp>
#include <caf/execution_unit.hpp>
#include <caf/typed_actor.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <exception>
#include <vector>

#include "actors/envelope.hpp"
#include "actors/post_office.hpp"
#include "actors/runtime.hpp"

namespace trainyard {

template <class... Contents>
using ActorOf = caf::typed_actor<caf::reacts_to<Contents>...>;

// The actors' interfaces. CAF tries handlers in turn, so the commonest message comes first.
using DispatcherActor = ActorOf<msg::IterationDone, msg::Ring, msg::JobClosed>;
using ProcessActor = ActorOf<msg::Completed, msg::Begin, msg::Hold, msg::Resume>;
using SchedulerActor = ActorOf<msg::Arrived, msg::Ready, msg::Schedule, msg::Remind, msg::Computing,
                               msg::Credit, msg::OpenJob, msg::CloseJob>;
using WorkerActor = ActorOf<msg::HandOver, msg::DataArrives, msg::Enrol, msg::Leave>;
using FabricActor =
    ActorOf<msg::Start, msg::Advance, msg::Declare, msg::SetPriority, msg::OpenPlan, msg::ClosePlan>;

/// The execution unit of one timeline, and the handles of the actors on it.
struct Directory final : caf::execution_unit {
  struct Crew {
    uint32_t attempt = 0;
    std::vector<ProcessActor> processes;  ///< By rank.
  };

  Directory(caf::actor_system& system, uint32_t worker_count)
      : caf::execution_unit(&system), workers(worker_count) {}

  /// Never called: these actors get no message but from their post office.
  void exec_later(caf::resumable* /*actor*/) override { std::terminate(); }

  /// Makes an actor that CAF's own threads never run, ready for its first message.
  template <class Actor, class... Arguments>
  auto spawn(Arguments&&... arguments) {
    auto handle = system().spawn<Actor, caf::lazy_init + caf::hidden>(std::forward<Arguments>(arguments)...);
    release_thread_logger();
    object_of<Actor>(handle).activate(this);
    return handle;
  }

  template <class Actor, class Handle>
  static Actor& object_of(const Handle& handle) {
    return *static_cast<Actor*>(caf::actor_cast<caf::abstract_actor*>(handle));
  }

  DispatcherActor dispatcher;
  SchedulerActor scheduler;
  FabricActor fabric;
  std::vector<WorkerActor> workers;  ///< Each is spawned for its first message.
  std::vector<Crew> crews;           ///< By job.
};

}  // namespace trainyard
