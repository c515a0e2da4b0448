#include "actors/runtime.hpp"

#include <sched.h>

#include <algorithm>
#include <tuple>

namespace trainyard {

std::unique_ptr<caf::actor_system_config> runtime_config(uint32_t threads) {
  auto config = std::make_unique<caf::actor_system_config>();
  use_thread_pool(*config, threads);
  return config;
}

ActorRuntime::ActorRuntime(uint32_t threads)
    : ActorRuntime(std::make_unique<System>(runtime_config(threads))) {}

ActorRuntime::ActorRuntime(std::unique_ptr<System> system) : system_(std::move(system)) {
  release_thread_logger();
}

ActorRuntime::~ActorRuntime() {
  // CAF's shutdown waits for every peer, and a frozen one never answers. The program's exit closes the
  // sockets.
  if (system_->system.has_middleman()) std::ignore = system_.release();
}

uint32_t usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? std::max(CPU_COUNT(&allowed), 1) : 1;
}

}  // namespace trainyard
