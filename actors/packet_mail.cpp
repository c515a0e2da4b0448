#include "actors/packet_mail.hpp"

namespace trainyard {

PacketMail::PacketMail(Exchange& exchange, uint32_t shard, uint32_t shards, const packet::ThreadGroup* group)
    : exchange_(exchange), shard_(shard), leader_(group != nullptr ? group->leaders[shard] : shard) {
  for (uint32_t other = 0; other < shards; ++other)
    if (group == nullptr || group->leaders[other] == other) senders_.push_back(other);
  for (auto& batches : last_batches_) batches.resize(shards);
}

std::span<packet::Batch> PacketMail::swap(unsigned side, PacketFabric& fabric) {
  for (const uint32_t sender : senders_) {
    const auto incoming = exchange_.batches_from(sender, 1 - side)[shard_].crossings();
    last_batches_[1 - side][sender] = incoming.empty() ? nullptr : incoming.data();
    if (!incoming.empty()) fabric.receive(incoming);
  }
  const std::span<packet::Batch> outgoing = exchange_.batches_from(leader_, side);
  if (shard_ == leader_)
    for (packet::Batch& batch : outgoing) {
      if (!fetched_) batch.reclaim();
      batch.clear();
    }
  fetched_ = false;
  return outgoing;
}

void PacketMail::fetch(unsigned side) {
  for (const uint32_t sender : senders_)
    if (const packet::Crossing* crossings = last_batches_[side][sender]) {
      packet::prefetch_to_read(&exchange_.batches_from(sender, side)[shard_], 1);
      packet::prefetch_to_read(crossings, packet::Batch::lookahead * sizeof(packet::Crossing));
    }
  if (shard_ == leader_)
    for (const packet::Batch& batch : exchange_.batches_from(leader_, 1 - side)) batch.reclaim();
  fetched_ = true;
}

}  // namespace trainyard
