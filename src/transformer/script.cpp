#include "transformer/script.hpp"

#include <algorithm>

#include "transformer/block_writer.hpp"

namespace trainyard {
namespace {

using When = ScriptStep::When;

/// A block with its place among the stage's.
struct Bucket {
  Block block;
  uint32_t number = 0;
};

/// Writes what surrounds the blocks' passes: the pipeline's transfers, and those among replicas.
class ScriptWriter {
 public:
  ScriptWriter(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
               const Settings& settings)
      : model_(model),
        layout_(layout),
        compute_(model, layout, gpu),
        blocks_(model, layout, gpu, settings),
        activation_bytes_(LocalShape(model, layout).activation_bytes() / static_cast<double>(layout.tensor)),
        replicated_(layout.dense_copies().count > 1 || layout.expert_copies().count > 1) {}

  StageScript write(uint64_t stage) {
    StageScript script;
    Time update;
    for (uint64_t piece = stage; piece < layout_.pieces(); piece += layout_.pipeline) {
      std::vector<Bucket> buckets;
      for (const Block& block : blocks_of_piece(model_, layout_, piece)) {
        buckets.push_back({block, script.buckets++});
        update += compute_.update(block);
      }
      ScriptPen opening(layout_, script, script.opening, 1);
      if (gathers_once())
        for (const Bucket& bucket : buckets) gather(bucket, opening);
      StageScript::Chunk& chunk = script.chunks.emplace_back();
      write_forward(piece, buckets, {layout_, script, chunk.forward, layout_.micro_batches()});
      std::ranges::reverse(buckets);
      write_backward(piece, buckets, {layout_, script, chunk.backward, layout_.micro_batches()});
    }
    write_closing(stage, update, {layout_, script, script.closing, 1});
    return script;
  }

 private:
  void write_forward(uint64_t piece, const std::vector<Bucket>& buckets, ScriptPen pen) {
    prefetch(buckets, 0, pen);
    if (piece > 0) receive(ExchangeKind::from_previous, activation_bytes_, Traffic::pipeline, pen);
    for (size_t index = 0; index < buckets.size(); ++index) {
      const uint32_t weights = signals::first_weights + buckets[index].number;
      if (gathers_once()) pen.await(weights, Traffic::data, When::first_micro_batch);
      if (gathers_always()) pen.await(weights, Traffic::data);
      prefetch(buckets, index + 1, pen);
      blocks_.forward(buckets[index].block, pen);
    }
    blocks_.end_pass(pen);
    if (piece + 1 < layout_.pieces()) send(ExchangeKind::to_next, pen);
  }

  void write_backward(uint64_t piece, const std::vector<Bucket>& buckets, ScriptPen pen) {
    prefetch(buckets, 0, pen);
    if (piece + 1 < layout_.pieces())
      receive(ExchangeKind::from_next, activation_bytes_, Traffic::pipeline, pen);
    for (size_t index = 0; index < buckets.size(); ++index) {
      if (gathers_always()) pen.await(signals::first_weights + buckets[index].number, Traffic::data);
      prefetch(buckets, index + 1, pen);
      blocks_.backward(buckets[index].block, pen);
      if (replicated_) reduce(buckets[index], pen);
    }
    blocks_.end_pass(pen);
    if (piece > 0) send(ExchangeKind::to_previous, pen);
  }

  /// Clipping needs the norm of all gradients, so one number goes down the pipeline before anyone updates.
  void write_closing(uint64_t stage, Time update, ScriptPen pen) const {
    const double norm_bytes = bytes_per_element / static_cast<double>(layout_.stage_gpus());
    pen.await(signals::gradients, Traffic::data);
    pen.await(signals::shards, Traffic::data);
    if (stage > 0)
      receive(ExchangeKind::from_previous, norm_bytes, replicated_ ? Traffic::data : Traffic::pipeline, pen);
    if (stage + 1 < layout_.pipeline) pen.start(ExchangeKind::to_next, norm_bytes, signals::sent);
    pen.work(0, WorkSpan::Kind::update, update);
  }

  bool gathers_once() const { return replicated_ && (layout_.zero == 1 || layout_.zero == 2); }
  bool gathers_always() const { return replicated_ && layout_.zero == 3; }

  void prefetch(const std::vector<Bucket>& buckets, size_t index, ScriptPen& pen) const {
    if (gathers_always() && index < buckets.size()) gather(buckets[index], pen);
  }

  static void gather(const Bucket& bucket, ScriptPen& pen) {
    const uint32_t signal = signals::first_weights + bucket.number;
    const Block& block = bucket.block;
    exchange(ExchangeKind::weights, block.dense_parameters * bytes_per_value, signal, bucket, When::always,
             pen);
    exchange(ExchangeKind::expert_weights, block.expert_parameters * bytes_per_value, signal, bucket,
             When::always, pen);
  }

  /// Sharded gradients cannot pile up: they leave after every micro-batch, one bucket at a time.
  void reduce(const Bucket& bucket, ScriptPen& pen) const {
    const bool sharded = layout_.zero >= 2;
    const When when = sharded ? When::always : When::last_micro_batch;
    const double dense = bucket.block.dense_parameters * layout_.gradient_bytes();
    const double experts = bucket.block.expert_parameters * layout_.gradient_bytes();
    if (sharded) pen.await(signals::gradients, Traffic::data);
    exchange(ExchangeKind::gradients, dense, signals::gradients, bucket, when, pen);
    exchange(ExchangeKind::expert_gradients, experts, signals::gradients, bucket, when, pen);
    exchange(ExchangeKind::shards, dense / static_cast<double>(layout_.dense_copies().shards),
             signals::shards, bucket, When::last_micro_batch, pen);
    exchange(ExchangeKind::expert_shards, experts / static_cast<double>(layout_.expert_copies().shards),
             signals::shards, bucket, When::last_micro_batch, pen);
  }

  static void exchange(ExchangeKind kind, double bytes, uint32_t signal, const Bucket& bucket, When when,
                       ScriptPen& pen) {
    pen.start(kind, bytes, signal, bucket.number, when);
    pen.count_sent(kind, bytes, when);
  }

  void send(ExchangeKind kind, ScriptPen& pen) const {
    pen.start(kind, activation_bytes_, signals::sent);
    pen.count_sent(kind, activation_bytes_);
  }

  static void receive(ExchangeKind kind, double bytes, Traffic blame, ScriptPen& pen) {
    pen.start(kind, bytes, signals::received);
    pen.await(signals::received, blame);
  }

  const Architecture& model_;
  const Layout& layout_;
  ComputeModel compute_;
  BlockWriter blocks_;
  double activation_bytes_;  ///< That one GPU passes to the next stage.
  bool replicated_;
};

}  // namespace

std::vector<StageScript> write_scripts(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                                       const Settings& settings) {
  ScriptWriter writer(model, layout, gpu, settings);
  std::vector<StageScript> scripts;
  scripts.reserve(layout.pipeline);
  for (uint64_t stage = 0; stage < layout.pipeline; ++stage) scripts.push_back(writer.write(stage));
  return scripts;
}

}  // namespace trainyard
