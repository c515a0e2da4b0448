#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/errors.hpp"

namespace trainyard {

/// The only door to input files. It keeps what it has read, so that a sweep can fingerprint its inputs and
/// send them to a node that has no access to them.
class InputFiles {
 public:
  using Contents = std::map<std::string, std::string>;

  /// Reads from the disk.
  InputFiles() = default;

  /// Knows these files only, and never touches the disk.
  explicit InputFiles(Contents contents) : contents_(std::move(contents)), sealed_(true) {}

  /// The bytes of `path`, which was named at `named_at`. Refuses a file of more than `max_bytes`, and one on
  /// the disk of more than `max_lines`.
  const std::string& read(const std::string& path, const Place& named_at, size_t max_bytes,
                          size_t max_lines = SIZE_MAX);

  /// Everything read so far, by path.
  const Contents& contents() const { return contents_; }

 private:
  Contents contents_;
  bool sealed_ = false;
};

}  // namespace trainyard
