#pragma once

#include "actors/island_host.hpp"

namespace trainyard::nodes {

struct Fleet;

/// Runs islands on the nodes of `fleet`, which must all be there, and uses up their connections. Once it is
/// closed, it completes the fleet's records and note, and then lets go of `sink`. `fleet` and `scenario` must
/// last until then.
std::shared_ptr<IslandHost> host_islands_on(Fleet& fleet, const Scenario& scenario,
                                            const IslandOptions& options, std::shared_ptr<ReportSink> sink);

}  // namespace trainyard::nodes
