#pragma once

#include <optional>
#include <span>

#include "actors/typed_actors.hpp"
#include "collectives/collective_queue.hpp"

// The messages inside an island. Each is stamped with the island's present time, and is handled before that
// moves on; so what it brings can stay in the sender's memory.

namespace trainyard {

/// A process may begin its next iteration.
struct Begin {
  Time at;
};

/// Requests of a process have ended, the ones that it waits for among them.
struct Completed {
  Time at;
  std::span<const Completion> completions;
};

/// A process is to stop before `iteration`; without one, an earlier hold is lifted.
struct Hold {
  Time at;
  std::optional<uint64_t> iteration;
};

/// A held process goes on, `skipped` iterations and `delay` later.
struct Resume {
  Time at;
  uint64_t skipped = 0;
  Time delay;
};

/// All the requests that a process can foresee, for its worker.
struct Submit {
  Time at;
  RankId rank = 0;
  std::span<const Request> requests;
  Awaited awaited;
};

/// What has happened at one instant, for the scheduler.
struct News {
  Time at;
  std::span<const SchedulerNews> items;
  bool ends_instant = false;  ///< It decides only then.
};

// CAF tries handlers in turn, so the commonest message comes first.
using ProcessActor = ActorOf<Completed, Begin, Hold, Resume>;
using WorkerActor = ActorOf<Submit>;
using SchedulerActor = ActorOf<News>;

}  // namespace trainyard

// They never leave their process.
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Begin)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Completed)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Hold)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Resume)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::Submit)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(trainyard::News)
