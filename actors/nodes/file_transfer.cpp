#include "actors/nodes/file_transfer.hpp"

#include <utility>

namespace trainyard::nodes {
namespace {

constexpr size_t batch_bytes = size_t{256} << 10;

/// Even an empty file takes room.
size_t room_for(const FileBatch::Piece& piece) {
  return sizeof piece + piece.name.size() + piece.bytes.size();
}

}  // namespace

FileBatch FileSender::next() {
  FileBatch batch;
  for (size_t bytes = 0; next_ != end_ && bytes < batch_bytes; bytes += room_for(batch.pieces.back())) {
    const auto& [name, content] = *next_;
    batch.pieces.push_back({name, content.substr(offset_, batch_bytes - bytes)});
    offset_ += batch.pieces.back().bytes.size();
    if (offset_ < content.size()) continue;
    ++next_;
    offset_ = 0;
  }
  batch.last = next_ == end_;
  return batch;
}

size_t FileReceiver::add(const FileBatch& batch) {
  for (const FileBatch::Piece& piece : batch.pieces) {
    files_[piece.name] += piece.bytes;
    bytes_ += room_for(piece);
  }
  return bytes_;
}

Files FileReceiver::take() {
  bytes_ = 0;
  return std::exchange(files_, {});
}

}  // namespace trainyard::nodes
