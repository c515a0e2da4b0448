#include "shards/packet_mail.hpp"

namespace trainyard {

PacketMail::PacketMail(uint32_t shard, uint32_t shards) : shard_(shard) {
  for (auto& batches : outgoing_) batches.resize(shards);
}

void PacketMail::connect(std::span<const PacketMail* const> all) {
  for (const Peer& peer : peers_)
    for (auto& batches : outgoing_) batches[peer.shard].clear();
  peers_.clear();
  for (const PacketMail* other : all)
    if (other != this)
      peers_.push_back({other->shard_, {&other->outgoing_[0][shard_], &other->outgoing_[1][shard_]}});
}

std::span<packet::Batch> PacketMail::swap(unsigned side, packet::Wires& wires) {
  for (Peer& peer : peers_) {
    const auto incoming = peer.incoming[1 - side]->crossings();
    peer.last_crossings[1 - side] = incoming.empty() ? nullptr : incoming.data();
    if (!incoming.empty()) wires.receive(incoming);
  }
  for (const Peer& peer : peers_) {
    packet::Batch& batch = outgoing_[side][peer.shard];
    if (!fetched_) batch.reclaim();
    batch.clear();
  }
  fetched_ = false;
  return outgoing_[side];
}

void PacketMail::fetch(unsigned side) {
  for (const Peer& peer : peers_)
    if (const packet::Crossing* crossings = peer.last_crossings[side]) {
      packet::prefetch_to_read(peer.incoming[side], 1);
      packet::prefetch_to_read(crossings, packet::Batch::lookahead * sizeof(packet::Crossing));
    }
  for (const Peer& peer : peers_) outgoing_[1 - side][peer.shard].reclaim();
  fetched_ = true;
}

}  // namespace trainyard
