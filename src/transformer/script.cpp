#include "transformer/script.hpp"

#include <algorithm>

#include "transformer/local_shape.hpp"

namespace trainyard {
namespace {

using Kind = WorkSpan::Kind;
using When = ScriptStep::When;

/// A block with its place among the stage's.
struct Bucket {
  Block block;
  uint32_t number = 0;
};

class ScriptWriter {
 public:
  ScriptWriter(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
               const IntraWorkerSettings& inside)
      : model_(model),
        layout_(layout),
        gpu_(gpu),
        shape_(model, layout),
        costs_(part_costs(model, layout, gpu)),
        tensor_ring_(LocalPart::ring(layout.tensor, 2)),
        tensor_time_(tensor_ring_.time(shape_.activation_bytes(), inside)),
        replicated_(layout.data() > 1) {}

  StageScript write(uint64_t stage) {
    double optimized = 0;
    for (uint64_t piece = stage; piece < layout_.pieces(); piece += layout_.pipeline) {
      std::vector<Bucket> buckets;
      for (const Block& block : blocks_of_piece(model_, layout_, piece)) {
        buckets.push_back({block, script_.buckets++});
        optimized += parameters_per_gpu(block, layout_, layout_.zero >= 1);
      }
      write_chunk(piece, std::move(buckets));
    }
    write_closing(stage, update_time(optimized, gpu_));
    return std::move(script_);
  }

 private:
  void write_chunk(uint64_t piece, std::vector<Bucket> buckets) {
    const bool first = piece == 0;
    const bool last = piece + 1 == layout_.pieces();
    StageScript::Chunk& chunk = script_.chunks.emplace_back();
    if (gathers_once()) {
      write_to(script_.opening, 1);
      for (const Bucket& bucket : buckets) gather(bucket);
    }

    write_to(chunk.forward, layout_.micro_batches());
    if (gathers_always()) gather(buckets.front());
    if (!first) receive(ExchangeKind::from_previous, shape_.activation_bytes(), Traffic::pipeline);
    for (size_t index = 0; index < buckets.size(); ++index) {
      if (gathers_once())
        await(signals::first_weights + buckets[index].number, Traffic::data, When::first_micro_batch);
      await_and_prefetch(buckets, index);
      forward(buckets[index].block, Kind::forward);
    }
    if (!last) send(ExchangeKind::to_next);

    write_to(chunk.backward, layout_.micro_batches());
    std::reverse(buckets.begin(), buckets.end());
    if (gathers_always()) gather(buckets.front());
    if (!last) receive(ExchangeKind::from_next, shape_.activation_bytes(), Traffic::pipeline);
    for (size_t index = 0; index < buckets.size(); ++index) {
      await_and_prefetch(buckets, index);
      backward(buckets[index].block);
      if (replicated_) reduce(buckets[index]);
    }
    if (!first) send(ExchangeKind::to_previous);
  }

  /// Clipping needs the norm of all gradients, so one number goes down the pipeline before anyone updates.
  void write_closing(uint64_t stage, Time update) {
    write_to(script_.closing, 1);
    await(signals::gradients, Traffic::data);
    if (stage > 0)
      receive(ExchangeKind::from_previous, bytes_per_element,
              replicated_ ? Traffic::data : Traffic::pipeline);
    if (stage + 1 < layout_.pipeline) start(ExchangeKind::to_next, bytes_per_element, signals::sent);
    steps_->push_back({.kind = Kind::update, .length = update});
  }

  bool gathers_once() const { return replicated_ && (layout_.zero == 1 || layout_.zero == 2); }
  bool gathers_always() const { return replicated_ && layout_.zero == 3; }

  void await_and_prefetch(const std::vector<Bucket>& buckets, size_t index) {
    if (!gathers_always()) return;
    await(signals::first_weights + buckets[index].number, Traffic::data);
    if (index + 1 < buckets.size()) gather(buckets[index + 1]);
  }

  /// `kind` is backward when it is a recomputation.
  void forward(const Block& block, Kind kind) {
    const auto run = [&](const PartCost& cost, bool reduces) {
      work(block, kind, cost.forward, reduces);
      (kind == Kind::forward ? script_.flops : script_.recomputed_flops) += repeats_ * cost.forward_flops;
    };
    if (block.kind == Block::Kind::embedding) return run(costs_.embedding, true);
    if (block.kind == Block::Kind::head) return run(costs_.head, false);
    run(costs_.attention, true);
    swap_tokens();
    run(costs_.mlp, true);
    swap_tokens();
  }

  void backward(const Block& block) {
    const auto run = [&](const PartCost& cost, bool reduces) {
      work(block, Kind::backward, cost.backward, reduces);
      script_.flops += repeats_ * 2 * cost.forward_flops;
    };
    if (block.kind == Block::Kind::embedding) return run(costs_.embedding, false);
    if (block.kind == Block::Kind::head) return run(costs_.head, true);
    if (layout_.recompute) forward(block, Kind::backward);
    swap_tokens();
    run(costs_.mlp, true);
    swap_tokens();
    run(costs_.attention, true);
  }

  /// Work on one block with nothing in between is one step.
  void work(const Block& block, Kind kind, Time length, bool reduces) {
    if (steps_->empty() || steps_->back().action != ScriptStep::Action::work ||
        steps_->back().block != block.number)
      steps_->push_back({.kind = kind, .block = block.number});
    steps_->back().length += length;
    if (!reduces) return;
    steps_->back().tensor_time += tensor_time_;
    count(Traffic::tensor, repeats_ * shape_.activation_bytes() * tensor_ring_.share);
  }

  void swap_tokens() {
    if (layout_.expert == 1) return;
    const double bytes = shape_.routed_tokens * shape_.hidden * bytes_per_value;
    start(ExchangeKind::tokens, bytes, signals::tokens);
    await(signals::tokens, Traffic::expert);
    count(Traffic::expert, repeats_ * bytes / shape_.tensor * LocalPart::ring(layout_.expert, 1).share);
  }

  void gather(const Bucket& bucket) {
    among_replicas(bucket, ExchangeKind::weights, ExchangeKind::expert_weights,
                   signals::first_weights + bucket.number, 1, When::always);
  }

  /// Sharded gradients cannot pile up: they leave after every micro-batch, one bucket at a time.
  void reduce(const Bucket& bucket) {
    const bool sharded = layout_.zero >= 2;
    if (sharded) await(signals::gradients, Traffic::data);
    among_replicas(bucket, ExchangeKind::gradients, ExchangeKind::expert_gradients, signals::gradients,
                   layout_.zero == 0 ? 2 : 1, sharded ? When::always : When::last_micro_batch);
  }

  void among_replicas(const Bucket& bucket, ExchangeKind dense, ExchangeKind experts, uint32_t signal,
                      uint64_t laps, When when) {
    const auto add = [&](ExchangeKind exchange, double parameters, uint64_t replicas) {
      if (parameters == 0 || replicas == 1) return;
      const double bytes = parameters * bytes_per_value;
      start(exchange, bytes, signal, bucket.number, when);
      count(Traffic::data, (when == When::always ? repeats_ : 1) * bytes / shape_.tensor *
                               LocalPart::ring(replicas, laps).share);
    };
    add(dense, bucket.block.dense_parameters, layout_.data());
    add(experts, bucket.block.expert_parameters, layout_.data() / layout_.expert);
  }

  void send(ExchangeKind exchange) {
    start(exchange, shape_.activation_bytes(), signals::sent);
    count(Traffic::pipeline, repeats_ * shape_.activation_bytes() / shape_.tensor);
  }

  void receive(ExchangeKind exchange, double bytes, Traffic blame) {
    start(exchange, bytes, signals::received);
    await(signals::received, blame);
  }

  void start(ExchangeKind exchange, double bytes, uint32_t signal, uint32_t bucket = 0,
             When when = When::always) {
    steps_->push_back({.action = ScriptStep::Action::start,
                       .when = when,
                       .exchange = exchange,
                       .bucket = bucket,
                       .bytes = bytes,
                       .signal = signal});
    script_.exchanges[static_cast<size_t>(exchange)][bytes] +=
        when == When::always ? static_cast<uint64_t>(repeats_) : 1;
  }

  void await(uint32_t signal, Traffic blame, When when = When::always) {
    steps_->push_back({.action = ScriptStep::Action::await, .when = when, .signal = signal, .blame = blame});
  }

  void count(Traffic traffic, double bytes) { script_.bytes_sent[static_cast<size_t>(traffic)] += bytes; }

  void write_to(ScriptSteps& steps, uint64_t repeats) {
    steps_ = &steps;
    repeats_ = static_cast<double>(repeats);
  }

  const Architecture& model_;
  const Layout& layout_;
  const GpuFigures& gpu_;
  LocalShape shape_;
  PartCosts costs_;
  LocalPart tensor_ring_;
  Time tensor_time_;
  bool replicated_;

  StageScript script_;
  ScriptSteps* steps_ = nullptr;
  double repeats_ = 1;  ///< How often `steps_` run in an iteration.
};

}  // namespace

StageScript write_script(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                         const IntraWorkerSettings& inside, uint64_t stage) {
  return ScriptWriter(model, layout, gpu, inside).write(stage);
}

}  // namespace trainyard
