#pragma once

#include "actors/nodes/messages.hpp"

// CAF takes a peer for lost while one message is on its way for too long, so files go in batches.

namespace trainyard::nodes {

/// Cuts files into batches.
class FileSender {
 public:
  /// `files` must outlive it.
  explicit FileSender(const Files& files) : next_(files.begin()), end_(files.end()) {}

  FileBatch next();

 private:
  Files::const_iterator next_;
  Files::const_iterator end_;
  size_t offset_ = 0;  ///< In the file at `next_`.
};

/// Joins batches into files.
class FileReceiver {
 public:
  /// Returns the bytes that it now holds.
  size_t add(const FileBatch& batch);

  /// Leaves it empty.
  Files take();

 private:
  Files files_;
  size_t bytes_ = 0;
};

}  // namespace trainyard::nodes
