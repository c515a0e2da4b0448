#pragma once

#include <filesystem>

#include "actors/nodes/messages.hpp"

// How a run's results get from a node's disk to its client's.

namespace trainyard::nodes {

/// A private folder under $TMPDIR with a name of the node's own choosing, removed with this object. Its
/// troubles are the node's, so it throws NodeLost.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  /// Every file below it, by relative path.
  Files contents() const;

 private:
  std::filesystem::path path_;
};

/// Writes `files` below `folder`. Throws RunError if it cannot, and MalformedMessage for a name that leads
/// out of it.
void unpack(const Files& files, const std::filesystem::path& folder);

}  // namespace trainyard::nodes
