#pragma once

#include "actors/nodes/transport.hpp"
#include "core/child_process.hpp"

namespace trainyard::nodes {

/// One run's shards, in a second process of this executable. Their hot path trusts its packets, so a client
/// that forges some can crash or hang that process; the node and its other clients go on.
class ShardProcess {
 public:
  ShardProcess();
  ShardProcess(const ShardProcess&) = delete;
  ShardProcess& operator=(const ShardProcess&) = delete;
  ~ShardProcess();

  /// For the questions about shards. Throws what the shards throw, NodeLost if their process has ended, and
  /// Interrupted soon after `stop` is true.
  std::string answer(Question question, const std::string& bytes, const std::atomic<bool>& stop);

 private:
  int socket_ = -1;
  std::optional<ChildProcess> child_;
};

/// In the process that a ShardProcess has started as `trainyard node`, serves it and exits.
void serve_shards_if_asked();

}  // namespace trainyard::nodes
