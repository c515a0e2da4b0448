#pragma once

#include <caf/actor_system.hpp>
#include <caf/delegated.hpp>
#include <caf/execution_unit.hpp>
#include <caf/mailbox_element.hpp>
#include <caf/scheduled_actor.hpp>
#include <exception>
#include <vector>

#include "actors/runtime.hpp"
#include "results/wall_log.hpp"

namespace trainyard {

/// A handler returns this to say that it has no reply. For `void`, CAF would make an empty one and discard
/// it.
using NoReply = caf::delegated<void>;

/// Runs an island's processes, workers and scheduler on the thread that runs the island. CAF's own threads
/// must not: they would take messages in order of arrival, and not of simulated time.
class LocalActors final : public caf::execution_unit {
 public:
  /// An actor's name in the wall log.
  struct Label {
    ActorKind kind = ActorKind::process;
    uint32_t index = 0;
    RankId rank = 0;
  };

  /// `log` must outlive it.
  LocalActors(caf::actor_system& system, WallLog& log) : caf::execution_unit(&system), log_(log) {}

  /// Makes an actor that runs only when it is sent something through this class. Any island can do that, so
  /// the actor can move with its job.
  template <class Actor, class... Arguments>
  auto spawn(Arguments&&... arguments) {
    return spawn_quietly<Actor>(system(), std::forward<Arguments>(arguments)...);
  }

  template <class Handle, class Message>
  void send(const Handle& receiver, const Label& label, Message message) {
    static_assert(caf::detail::tl_contains<typename Handle::signatures, caf::reacts_to<Message>>::value,
                  "the receiver's interface does not take this message");
    label_ = label;
    receiver->enqueue(caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(message)),
                      this);
  }

  /// Runs actors until none has a message left. Throws what any of them has thrown.
  void run() {
    if (!ready_.empty()) run_ready();
  }

  /// Call in `make_behavior`, so that `run` sees the actor's exceptions.
  static void forward_exceptions(caf::scheduled_actor& actor);

  void exec_later(caf::resumable* actor) override { ready_.push_back({actor, label_}); }

  ~LocalActors() override;
  LocalActors(const LocalActors&) = delete;
  LocalActors& operator=(const LocalActors&) = delete;

 private:
  struct Ready {
    caf::resumable* actor = nullptr;  ///< Holds a reference.
    Label label;
  };

  void run_ready();

  WallLog& log_;
  Label label_;
  std::vector<Ready> ready_;
  std::exception_ptr error_;
};

}  // namespace trainyard
