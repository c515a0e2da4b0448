#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trainyard {

/// What one node did for a run or a sweep.
struct NodeRecord {
  std::string address;
  uint32_t threads = 0;
  uint64_t islands = 0;           ///< Of a single run, that began on it.
  uint64_t replayed_islands = 0;  ///< That began on another node, and were run again on this one.
  uint32_t shards = 0;            ///< The most that one of its islands had.
  uint64_t workers = 0;           ///< The simulated machines that its islands' jobs ran on.
  uint64_t windows = 0;
  uint64_t events = 0;
  uint64_t runs = 0;         ///< Of a sweep, completed or failed.
  double busy_seconds = 0;   ///< Summed over its islands or runs.
  uint64_t round_trips = 0;  ///< The orders that its islands have answered.
  uint64_t bytes_sent = 0;   ///< To it.
  uint64_t bytes_received = 0;
  std::string lost;  ///< Why it was given up, if it was.
};

struct NodesRecord {
  std::vector<NodeRecord> nodes;
  std::string note;  ///< Why the nodes were of no gain, if so.
};

}  // namespace trainyard
