#pragma once

#include <filesystem>

#include "results/json_files.hpp"
#include "sweep/columns.hpp"

// The JSON files that a sweep reads and writes.

namespace trainyard {

/// Rises when a sweep's folder or tables change in a way that could break a reader.

/// sweep.json, which says whose a folder is.
struct SweepManifest {
  std::string name;
  std::string build;
  std::vector<std::string> keys;
  std::string best;
  int format_version = sweep_format_version;
};

std::string manifest_json(const SweepManifest& manifest);

/// Only the name and the version. Nothing if the file is absent or is not a manifest.
std::optional<SweepManifest> read_manifest(const std::filesystem::path& file);

/// Nothing if a run's `folder` has no whole summary.json, as may be after a power cut.
std::optional<FigureRow> read_figures(const std::filesystem::path& folder,
                                      const std::vector<FigureColumn>& columns);

}  // namespace trainyard
