#include "transformer/layout.hpp"

#include <algorithm>

namespace trainyard {
namespace {

/// Layers that are left over go to the inner pieces first: the last has the head, and the first the
/// embedding.
uint64_t layers_before(uint64_t layers, const Layout& layout, uint64_t piece) {
  if (const std::vector<uint64_t>& given = layout.layers_per_stage; !given.empty())
    return std::reduce(given.begin(), given.begin() + static_cast<ptrdiff_t>(piece));
  const uint64_t pieces = layout.pieces();
  const uint64_t left_over = layers % pieces;
  const uint64_t first_longer = left_over + 1 == pieces ? 0 : 1;
  return piece * (layers / pieces) + std::min(piece - std::min(piece, first_longer), left_over);
}

}  // namespace

uint64_t Layout::gpu_block(uint64_t most) const {
  const uint64_t experts = std::lcm(tensor, expert_copies().stride);
  const uint64_t shards = tensor * std::max<uint64_t>(shard_group, 1);
  const uint64_t all = std::lcm(experts, tensor * context);
  uint64_t largest = 1;
  for (const uint64_t block : {tensor, tensor * context, experts, shards, all, std::lcm(all, shards)})
    if (block <= most) largest = std::max(largest, block);
  return largest;
}

Copies Layout::copies(uint64_t stride) const {
  const uint64_t count = stage_gpus() / stride;
  if (zero == 0) return {stride, count, 1};
  if (shard_group == 0) return {stride, count, count};
  const uint64_t group_gpus = shard_group * tensor;
  return {stride, count, std::gcd(count, group_gpus / std::gcd(group_gpus, stride))};
}

std::vector<Block> blocks_of_piece(const Architecture& model, const Layout& layout, uint64_t piece) {
  const auto share = [](uint64_t parameters, uint64_t gpus) {
    return static_cast<double>(parameters) / static_cast<double>(gpus);
  };
  std::vector<Block> blocks;
  if (piece == 0)
    blocks.push_back({Block::Kind::embedding, 0, share(model.embedding_parameters(), layout.tensor)});

  const uint64_t layers = model.layers.size();
  const uint64_t end = layers_before(layers, layout, piece + 1);
  const uint64_t expert_gpus = layout.expert_copies().stride;
  const bool deals_experts = layout.deals_experts();
  for (uint64_t layer = layers_before(layers, layout, piece); layer < end; ++layer) {
    const auto number = static_cast<uint32_t>(layer + 1);
    const double dense = share(model.layers[layer].dense_parameters(model.hidden), layout.tensor);
    const double experts = share(model.layers[layer].expert_parameters(model.hidden), expert_gpus);
    blocks.push_back(deals_experts ? Block{Block::Kind::layer, number, dense, experts}
                                   : Block{Block::Kind::layer, number, dense + experts});
  }

  if (piece + 1 == layout.pieces()) {
    // A last stage needs its own copy of a tied embedding.
    const uint64_t head = model.head_parameters(!model.tied_embeddings || layout.pipeline > 1);
    blocks.push_back({Block::Kind::head, static_cast<uint32_t>(layers + 1), share(head, layout.tensor)});
  }
  return blocks;
}

double parameters_per_gpu(const Block& block, const Layout& layout, bool sharded) {
  if (!sharded) return block.dense_parameters + block.expert_parameters;
  const double dense = block.dense_parameters / static_cast<double>(layout.dense_copies().shards);
  if (block.expert_parameters == 0) return dense;
  return dense + block.expert_parameters / static_cast<double>(layout.expert_copies().shards);
}

}  // namespace trainyard
