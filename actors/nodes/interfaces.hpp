#pragma once

#include <caf/atom.hpp>
#include <caf/typed_actor.hpp>
#include <string>

#include "actors/nodes/inspect.hpp"

// The actors at the two ends of a connection.

namespace trainyard::nodes {

using hello_atom = caf::atom_constant<caf::atom("hello")>;

/// From an actor's own process: there is something for it to send.
using caf::flush_atom;

/// Takes a client's build. Gives the node's build, its threads, those that are free, and a session if the
/// client is welcome. Every build must keep this interface, so that they can tell each other apart.
using ListenerHandle = caf::typed_actor<
    caf::replies_to<hello_atom, std::string>::with<std::string, uint32_t, uint32_t, caf::strong_actor_ptr>>;

/// Serves one client, and hosts the islands of its run.
using SessionHandle =
    caf::typed_actor<caf::replies_to<Checked<SessionRequest>>::with<Checked<SessionResponse>>,
                     caf::reacts_to<Checked<OrderBatch>>, caf::reacts_to<flush_atom>>;

/// A client, as its session sees it.
using ClientHandle = caf::typed_actor<caf::reacts_to<Checked<ReportBatch>>>;

}  // namespace trainyard::nodes
