#pragma once

#include <memory>
#include <optional>

#include "actors/nodes/address.hpp"
#include "actors/nodes/tls.hpp"
#include "actors/simulate.hpp"

namespace trainyard::nodes {

class Node;

/// An actor system with CAF's networking, under mutual TLS if there are files for it.
ActorRuntime networked_runtime(uint32_t threads, const std::optional<TlsFiles>& tls);

/// Serves at the numeric `address` until the program ends, and returns the port.
uint16_t publish(ActorRuntime& runtime, const Address& address, std::shared_ptr<Node> node);

}  // namespace trainyard::nodes
