#pragma once

#include "network/fabric.hpp"

namespace trainyard {
namespace flow {
struct Stream;
}

/// The network that moves collectives as fluids or trains, not packet by packet. `network` and `topology`
/// must outlive it.
std::unique_ptr<ControlFabric> make_flow_fabric(const NetworkSettings& network, const Topology& topology,
                                                bool priorities);

/// Lets tests see how an open communicator's collectives are being moved. `fabric` is a flow fabric.
std::span<const flow::Stream> streams_of(ControlFabric& fabric, CommunicatorId id);

}  // namespace trainyard
