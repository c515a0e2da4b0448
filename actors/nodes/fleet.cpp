#include "actors/nodes/fleet.hpp"

#include <future>

namespace trainyard::nodes {

Fleet::Fleet(ActorRuntime& networked, const std::vector<Address>& addresses, std::string own_build,
             const std::atomic<bool>& stop)
    : runtime(networked), build(std::move(own_build)) {
  std::vector<std::future<std::unique_ptr<Connection>>> calls;
  calls.reserve(addresses.size());
  for (const Address& address : addresses)
    calls.push_back(std::async(std::launch::async,
                               [&] { return std::make_unique<Connection>(runtime, address, build, stop); }));
  for (size_t index = 0; index < addresses.size(); ++index) {
    Node node{addresses[index], nullptr, {addresses[index].describe()}};
    try {
      node.connection = calls[index].get();
      node.record.threads = node.connection->welcome().threads;
    } catch (const NodeLost& error) {
      node.record.lost = error.what();
    }
    nodes.push_back(std::move(node));
  }
}

void Fleet::require_all() const {
  std::string reasons;
  for (const Node& node : nodes)
    if (!node.record.lost.empty()) reasons += (reasons.empty() ? "" : "\n") + node.record.lost;
  if (!reasons.empty()) throw NodeLost(reasons);
}

NodesRecord Fleet::record() const {
  NodesRecord all{{}, note};
  for (const Node& node : nodes) all.nodes.push_back(node.record);
  return all;
}

}  // namespace trainyard::nodes
