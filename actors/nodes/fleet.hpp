#pragma once

#include <vector>

#include "actors/nodes/connection.hpp"
#include "results/node_record.hpp"

namespace trainyard::nodes {

/// The nodes that one command uses, and what they have done for it.
struct Fleet {
  struct Node {
    Address address;
    std::unique_ptr<Connection> connection;  ///< Null if the node could not be reached; its record says why.
    NodeRecord record;
  };

  /// Connects to all of `addresses` at once. `runtime` and `stop` must outlive it.
  Fleet(ActorRuntime& networked, const std::vector<Address>& addresses, std::string own_build,
        const std::atomic<bool>& stop);

  /// Throws NodeLost, with every reason, if any node is lost.
  void require_all() const;

  NodesRecord record() const;

  ActorRuntime& runtime;
  std::string build;
  std::vector<Node> nodes;

  /// What a single run's nodes are given: its experiment.yaml, which has no secrets, and the files it names.
  std::string experiment;
  Files inputs;

  std::string note;  ///< Why the nodes were of no gain, if so.
};

}  // namespace trainyard::nodes
