#pragma once

#include <numeric>
#include <vector>

#include "experiment/transformer_settings.hpp"
#include "transformer/architecture.hpp"

namespace trainyard {

/// Weights and activations are 16-bit numbers.
inline constexpr double bytes_per_value = 2;

/// The GPUs of a stage that hold the same parameters.
struct Copies {
  uint64_t stride = 1;  ///< Between two of them. So many GPUs share one copy.
  uint64_t count = 1;
  uint64_t shards = 1;  ///< So many neighbours share what `zero` shards.
};

/// How a job splits its model and its batch. Members are named as their keys. GPUs are numbered through a
/// tensor group first, then a context group, then the replicas, then the stages.
struct Layout {
  uint64_t gpus = 1;
  uint64_t global_batch = 1;
  uint64_t micro_batch = 1;
  uint64_t tensor = 1;
  uint64_t pipeline = 1;
  uint64_t virtual_stages = 1;
  uint64_t expert = 1;
  uint64_t zero = 0;
  bool sequence_parallel = false;
  Recompute recompute = Recompute::none;
  bool ignore_memory = false;
  uint64_t context = 1;
  uint64_t shard_group = 0;    ///< 0 for all replicas.
  uint64_t expert_tensor = 0;  ///< 0 to leave it to `gpus_per_expert`.
  bool overlap_tensor = false;
  bool overlap_expert = false;
  Precision precision = Precision::bf16;
  GradientType gradients = GradientType::bf16;
  double expert_imbalance = 1;
  std::vector<uint64_t> layers_per_stage;  ///< Empty for an even split.

  uint64_t stage_gpus() const { return gpus / pipeline; }

  /// The number of replicas.
  uint64_t data() const { return gpus / (tensor * context * pipeline); }

  /// Per replica and iteration.
  uint64_t micro_batches() const { return global_batch / (data() * micro_batch); }

  /// The pieces that the model is cut into. Piece k is chunk k / pipeline of stage k % pipeline.
  uint64_t pieces() const { return pipeline * virtual_stages; }

  /// Among how many GPUs the work between a layer's matrix products is split.
  uint64_t sequence_split() const { return sequence_parallel ? tensor : 1; }

  uint64_t gpus_per_expert() const {
    return expert_tensor > 0 ? expert_tensor : std::gcd(tensor, stage_gpus() / expert);
  }

  /// Whether experts lie on other GPUs than a dense MLP would.
  bool deals_experts() const { return expert > 1 || gpus_per_expert() != tensor; }

  double gradient_bytes() const { return gradients == GradientType::fp32 ? 4 : bytes_per_value; }

  /// The job's GPUs on each worker must be a multiple of this.
  uint32_t gpu_group(uint32_t gpus_per_worker) const {
    return static_cast<uint32_t>(tensor <= gpus_per_worker ? tensor
                                                           : std::gcd<uint64_t>(tensor, gpus_per_worker));
  }

  /// The most neighbouring GPUs, up to `most`, that are whole groups which talk in every layer.
  uint64_t gpu_block(uint64_t most) const;

  Copies dense_copies() const { return copies(tensor); }
  Copies expert_copies() const { return copies(gpus_per_expert() * expert); }

  friend bool operator==(const Layout&, const Layout&) = default;

 private:
  Copies copies(uint64_t stride) const;
};

/// A part of the model that is one gradient bucket.
struct Block {
  enum class Kind : uint8_t { embedding, layer, head };
  Kind kind = Kind::layer;
  uint32_t number = 0;  ///< The embedding is 0, and the head follows the last layer.
  /// On one GPU before any sharding: those that all replicas have, and those of experts that are dealt out.
  double dense_parameters = 0;
  double expert_parameters = 0;
};

/// The blocks of one piece, in forward order.
std::vector<Block> blocks_of_piece(const Architecture& model, const Layout& layout, uint64_t piece);

/// The parameters of `block` on one GPU, when they are or are not `sharded` among their copies.
double parameters_per_gpu(const Block& block, const Layout& layout, bool sharded);

}  // namespace trainyard
