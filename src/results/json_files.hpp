#pragma once

#include <string>

#include "results/node_record.hpp"
#include "results/summary.hpp"

namespace trainyard {

/// Rises when a result file changes in a way that could break a reader.
inline constexpr int results_format_version = 1;

/// The same for a sweep's folder.
inline constexpr int sweep_format_version = 1;

/// The text of summary.json.
std::string summary_json(const Summary& summary);

/// What run.json says beside the engine's statistics.
struct MachineFacts {
  std::string version;
  uint32_t threads = 1;     ///< Those that the run was allowed.
  double wall_seconds = 0;  ///< Solo runs and writing included.
  double solo_seconds = 0;
  uint64_t peak_memory_bytes = 0;  ///< Of the whole process.
  NodesRecord nodes;
};

/// The text of run.json.
std::string run_json(const MachineFacts& machine, const EngineStatistics& engine, const Summary& summary);

/// The text of run.json for a sweep over nodes.
std::string sweep_run_json(std::string_view version, double wall_seconds, const NodesRecord& nodes);

}  // namespace trainyard
