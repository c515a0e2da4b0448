#pragma once

#include <array>
#include <span>
#include <vector>

#include "actors/messages.hpp"
#include "network/packet/batch.hpp"

namespace trainyard {

/// The memory through which control and the shards write to each other. The loop's turns keep them apart.
class Exchange {
 public:
  explicit Exchange(uint32_t shards) : shards_(shards), commands_(shards) {
    for (auto& reports : reports_) reports.resize(shards);
    for (auto& batches : batches_) batches.resize(size_t{shards} * shards);
  }

  /// From control, by shard, for the same turn.
  std::span<Mailbag> commands() { return commands_; }

  /// To control, by shard.
  std::span<Mailbag> reports(unsigned side) { return reports_[side]; }

  /// From `shard`, by receiving shard.
  std::span<packet::Batch> batches_from(uint32_t shard, unsigned side) {
    return {&batches_[side][size_t{shard} * shards_], shards_};
  }

 private:
  uint32_t shards_;
  std::vector<Mailbag> commands_;
  std::array<std::vector<Mailbag>, 2> reports_;
  std::array<std::vector<packet::Batch>, 2> batches_;
};

}  // namespace trainyard
