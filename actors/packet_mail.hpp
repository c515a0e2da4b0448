#pragma once

#include <array>
#include <span>
#include <vector>

#include "actors/exchange.hpp"
#include "network/packet/packet_fabric.hpp"

namespace trainyard {

/// One shard's use of the exchange for packets. Shards that share a thread write in the batches of the first,
/// their leader, so that there are fewer and fuller ones.
class PacketMail {
 public:
  /// Without a `group`, every shard leads itself.
  PacketMail(Exchange& exchange, uint32_t shard, uint32_t shards, const packet::ThreadGroup* group);

  /// Gives `fabric` what was written on the other side, and returns the batches to write in on `side`.
  std::span<packet::Batch> swap(unsigned side, PacketFabric& fabric);

  /// Once all shards have written `side`, starts to fetch what the next `swap` will touch.
  void fetch(unsigned side);

 private:
  Exchange& exchange_;
  uint32_t shard_;
  uint32_t leader_;
  std::vector<uint32_t> senders_;  ///< All leaders.
  /// By side and sender, where its last batch lay, if it held any: the next will lie there too.
  std::array<std::vector<const packet::Crossing*>, 2> last_batches_;
  bool fetched_ = false;
};

}  // namespace trainyard
