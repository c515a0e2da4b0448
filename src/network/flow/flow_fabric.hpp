#pragma once

#include "network/fabric.hpp"

namespace trainyard {

/// The network that moves collectives as fluids or trains, not packet by packet. `topology` must outlive it.
std::unique_ptr<ControlFabric> make_flow_fabric(const NetworkSettings& network, const Topology& topology);

}  // namespace trainyard
