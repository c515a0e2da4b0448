#pragma once

#include <array>
#include <span>
#include <vector>

#include "network/packet/wires.hpp"

namespace trainyard {

/// The packets between one shard and the others. There are two sides of batches: a turn writes one, and reads
/// what the turn before wrote on the other.
class PacketMail {
 public:
  /// For shard number `shard` of the run's `shards`.
  PacketMail(uint32_t shard, uint32_t shards);

  /// From now on it hears from `all`, which may include itself. All mail must have been read.
  void connect(std::span<const PacketMail* const> all);

  /// Gives `wires` what was written on the other side, and returns the batches to write in on `side`.
  std::span<packet::Batch> swap(unsigned side, packet::Wires& wires);

  /// Once all shards have written `side`, starts to fetch what the next `swap` will touch.
  void fetch(unsigned side);

 private:
  /// Another shard. The arrays are by side.
  struct Peer {
    uint32_t shard = 0;
    std::array<const packet::Batch*, 2> incoming{};
    /// Where its last crossings lay, if there were any: the next will lie there too.
    std::array<const packet::Crossing*, 2> last_crossings{};
  };

  uint32_t shard_;
  std::array<std::vector<packet::Batch>, 2> outgoing_;  ///< By side and receiving shard.
  std::vector<Peer> peers_;
  bool fetched_ = false;
};

}  // namespace trainyard
