#pragma once

#include "actors/island/island_state.hpp"
#include "actors/island/messages.hpp"

namespace trainyard {

/// An island's collective scheduler, which begins with these queues. Its records are stamped with
/// `first_job`.
SchedulerActor spawn_scheduler(IslandState& island, std::span<CollectiveQueue* const> queues,
                               JobId first_job);

}  // namespace trainyard
