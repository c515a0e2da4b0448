#include "network/flow/flow_fabric.hpp"
#include "network/timed_fabric.hpp"

namespace trainyard {

std::unique_ptr<ControlFabric> make_control_fabric(const Settings& settings, const Topology& topology,
                                                   bool priorities) {
  return settings.network.model == NetworkModel::ideal
             ? make_timed_fabric()
             : make_flow_fabric(settings.network, topology, priorities);
}

}  // namespace trainyard
