#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "actors/island_host.hpp"

// What a client and a node say to each other. inspect.hpp tells CAF how it travels.

namespace trainyard::nodes {

/// Contents by name.
using Files = std::map<std::string, std::string>;

/// The next part of a set of files.
struct FileBatch {
  struct Piece {
    std::string name;
    std::string bytes;  ///< To be appended to that file.
  };
  std::vector<Piece> pieces;
  bool last = true;
};

/// Why a node could not do what it was asked to.
struct Failure {
  enum class Kind : uint8_t {
    none,
    input,  ///< An InputError.
    run,    ///< The work has failed, as it would anywhere.
    node,   ///< Another node might do it.
  };
  Kind kind = Kind::none;
  std::string message;
};

/// The node keeps these files for the requests that follow, in place of any earlier ones of their kind.
struct Upload {
  bool is_experiment = false;  ///< One file: the run's name, and its experiment.yaml. Otherwise its inputs.
  FileBatch files;
};

/// Waits for one of the node's cores.
struct ClaimCore {};
struct FreeCore {};

/// Runs the experiment on the claimed core, for a sweep. The response begins its results.
struct RunPoint {
  uint32_t threads = 1;  ///< It gets fewer if the node has fewer free.
};

/// Asks for the next part of the results.
struct Download {};

/// Prepares the experiment, so that orders can follow.
struct OpenRun {
  IslandOptions options;
};

/// Each has a SessionResponse.
struct SessionRequest {
  std::variant<Upload, ClaimCore, FreeCore, RunPoint, Download, OpenRun> content;
};

struct SessionResponse {
  Failure failure;
  FileBatch results;
};

/// Ends, without another report, the islands that were founded under these names and all their offshoots.
struct Drop {
  std::vector<IslandId> founders;
};

/// Answers a Drop: nothing more will come from its islands.
struct Dropped {};

/// All that was ready for a run's islands on one node, in order.
struct OrderBatch {
  using Item = std::variant<Orders, Credit, Drop>;
  std::vector<Item> items;
};

/// All that was ready from them, in order.
struct ReportBatch {
  using Item = std::variant<Report, Heartbeat, Dropped, Failure>;
  std::vector<Item> items;
};

}  // namespace trainyard::nodes
