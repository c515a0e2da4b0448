#pragma once

#include "actors/island_host.hpp"

// What a node checks before its islands hear from a client. Each throws MalformedMessage.

namespace trainyard::nodes {

void check_options(const IslandOptions& options);

/// Refuses orders that make no sense for any island of `scenario`. An island refuses those that make none in
/// its own state.
void check_orders(const Orders& orders, const Scenario& scenario);

}  // namespace trainyard::nodes
