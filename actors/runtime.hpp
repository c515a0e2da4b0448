#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/logger.hpp>

#include "actors/simulate.hpp"
#include "actors/thread_pool.hpp"

namespace trainyard {

struct ActorRuntime::System {
  explicit System(std::unique_ptr<caf::actor_system_config> settings)
      : config(std::move(settings)), system(*config) {}

  std::unique_ptr<caf::actor_system_config> config;
  caf::actor_system system;
};

/// The settings of a system that runs its actors on `threads` threads.
std::unique_ptr<caf::actor_system_config> runtime_config(uint32_t threads);

/// Spawning leaves a reference to CAF's logger in the calling thread. The system's destructor would wait for
/// it, and every message that the thread handles would take the logger's lock.
inline void release_thread_logger() {
  caf::logger::set_current_actor_system(nullptr);
}

/// Makes an actor that first runs when it has a message, and that the system does not wait for.
template <class Actor, class... Arguments>
auto spawn_quietly(caf::actor_system& system, Arguments&&... arguments) {
  auto handle = system.spawn<Actor, caf::lazy_init + caf::hidden>(std::forward<Arguments>(arguments)...);
  release_thread_logger();
  return handle;
}

}  // namespace trainyard
