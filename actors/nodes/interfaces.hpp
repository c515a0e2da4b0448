#pragma once

#include <caf/atom.hpp>
#include <caf/typed_actor.hpp>
#include <string>

// The actors that a client meets on a node.

namespace trainyard::nodes {

using hello_atom = caf::atom_constant<caf::atom("hello")>;
using piece_atom = caf::atom_constant<caf::atom("piece")>;
using ask_atom = caf::atom_constant<caf::atom("ask")>;
using more_atom = caf::atom_constant<caf::atom("more")>;

/// Takes a client's build. Gives the node's build, its threads, those that are free, and a desk if the client
/// is welcome. Every build must keep this interface, so that they can tell each other apart.
using Door = caf::typed_actor<
    caf::replies_to<hello_atom, std::string>::with<std::string, uint32_t, uint32_t, caf::strong_actor_ptr>>;

/// Serves one client. `ask` brings a Question and the last of its bytes, and `piece` those before; `more`
/// fetches the next piece of an answer. Each reply is a Status and bytes.
using Desk = caf::typed_actor<caf::replies_to<ask_atom, uint8_t, std::string>::with<uint8_t, std::string>,
                              caf::replies_to<piece_atom, std::string>::with<uint8_t, std::string>,
                              caf::replies_to<more_atom>::with<uint8_t, std::string>>;

enum Status : uint8_t { complete, continued, failed, unable, refused };

/// CAF takes a peer for lost while one message is on its way for too long, so long ones go in pieces.
inline constexpr size_t piece_bytes = size_t{256} << 10;

}  // namespace trainyard::nodes
