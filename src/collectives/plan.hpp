#pragma once

#include <string>
#include <vector>

#include "collectives/communicator.hpp"
#include "core/registry.hpp"
#include "experiment/settings.hpp"

namespace trainyard {

/// A fraction of a request's elements.
struct Share {
  uint64_t numerator = 1;
  uint64_t denominator = 1;
};

/// A share that one member sends to another, once in each of the first `rounds` rounds of its stage.
struct Transfer {
  MemberId from = 0;
  MemberId to = 0;
  Share share;
  uint32_t rounds = 1;
  /// Pipelining: packet k leaves once packet k of each of these transfers has reached `from`. They are
  /// indices into the same stage, with the same share and one round.
  std::vector<uint32_t> fed_by;
};

/// In each round a member starts all of its sends, in this order, and then waits for all that it receives.
using Stage = std::vector<Transfer>;

/// How a communicator carries out a request of any size. Each member goes through the stages at its own pace.
struct Plan {
  bool in_network = false;  ///< Switches aggregate, and there are no stages.
  std::vector<Stage> stages;
};

struct AlgorithmEntry {
  std::string name;
  std::string help;
  Plan (*all_reduce)(const std::vector<Member>& members, const ClusterSettings& cluster);
};

const Registry<AlgorithmEntry>& algorithms();

inline bool aggregates_in_network(const AlgorithmEntry& algorithm, const ClusterSettings& cluster) {
  return algorithm.all_reduce({{.worker = 0}, {.worker = 1}}, cluster).in_network;
}

/// The plan for `spec`. `algorithm` decides all-reduces only: the other operations have one plan each.
Plan make_plan(const CommunicatorSpec& spec, const std::string& algorithm, const ClusterSettings& cluster);

}  // namespace trainyard
