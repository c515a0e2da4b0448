#include "transformer/recipe.hpp"

#include <algorithm>

#include "training/pipelined.hpp"
#include "transformer/memory.hpp"
#include "transformer/schedule.hpp"
#include "transformer/stage_program.hpp"

namespace trainyard {
namespace {

Time busy_time(const ScriptSteps& steps) {
  Time sum;
  for (const ScriptStep& step : steps) sum += step.length + step.tensor_time;
  return sum;
}

/// One iteration on the ideal network, up to the updates.
struct IdealIteration {
  Time end;
  std::vector<Bubble> bubbles;
};

IdealIteration ideal_iteration(const Playbook& playbook, const std::vector<Time>& begin) {
  const Layout& layout = playbook.layout;
  std::vector<PieceTimes> pieces;
  std::vector<Time> busy(layout.pipeline);
  for (uint64_t piece = 0; piece < layout.pieces(); ++piece) {
    const uint64_t stage = piece % layout.pipeline;
    const StageScript::Chunk& chunk = playbook.scripts[stage].chunks[piece / layout.pipeline];
    pieces.push_back({busy_time(chunk.forward), busy_time(chunk.backward)});
    busy[stage] += (pieces.back().forward + pieces.back().backward) * layout.micro_batches();
  }
  const std::vector<Time> ends = ideal_stage_ends(layout, pieces, begin);
  IdealIteration ideal{ends.front()};
  for (uint64_t stage = 0; stage < layout.pipeline; ++stage)
    ideal.bubbles.push_back({ends[stage] - begin[stage] - busy[stage], ideal.end - ends[stage]});
  return ideal;
}

RecipeFacts gather_facts(const Architecture& model, const Playbook& playbook, const GpuFigures& gpu) {
  const Layout& layout = playbook.layout;
  const auto stages = static_cast<double>(layout.pipeline);
  const double gpus_per_stage = static_cast<double>(layout.gpus) / stages;
  double flops = 0;
  double recomputed = 0;
  std::array<double, traffic_kinds> bytes{};
  for (const StageScript& script : playbook.scripts) {
    flops += script.flops * gpus_per_stage;
    recomputed += script.recomputed_flops * gpus_per_stage;
    for (size_t kind = 0; kind < traffic_kinds; ++kind) bytes[kind] += script.bytes_sent[kind] / stages;
  }
  constexpr double most_countable = 1e19;
  const double memory = std::min(peak_memory(model, layout).total(), most_countable);
  return {.parameters = model.parameters(),
          .layers_per_process = playbook.scripts.front().buckets * layout.micro_batches(),
          .flops_per_iteration = flops + recomputed,
          .model_flops_per_iteration = flops,
          .peak_flops_per_gpu = gpu.peak_flops(),
          .tokens_per_iteration = layout.global_batch * model.sequence_length,
          .memory_per_gpu = Bytes{static_cast<uint64_t>(memory)},
          .bytes_per_gpu = bytes};
}

class TransformerRecipe final : public Recipe, public Pipelined {
 public:
  TransformerRecipe(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                    const IntraWorkerSettings& inside) {
    Playbook playbook{layout};
    std::vector<Time> updates;
    for (uint64_t stage = 0; stage < layout.pipeline; ++stage) {
      playbook.scripts.push_back(write_script(model, layout, gpu, inside, stage));
      updates.push_back(busy_time(playbook.scripts.back().closing));
    }
    // All stages begin to update when the first has ended its passes, so every later iteration is alike.
    IdealIteration first = ideal_iteration(playbook, std::vector<Time>(layout.pipeline));
    IdealIteration later = ideal_iteration(playbook, updates);
    first_ = first.end + *std::max_element(updates.begin(), updates.end());
    period_ = later.end;
    playbook.first_bubbles = std::move(first.bubbles);
    playbook.later_bubbles = std::move(later.bubbles);
    facts_ = gather_facts(model, playbook, gpu);
    playbook_ = std::make_shared<const Playbook>(std::move(playbook));
  }

  Time ideal_time(uint64_t iterations) const override {
    if (iterations == 0) return {};
    return period_.ticks() > Time::never().ticks() / iterations ? Time::never()
                                                                : first_ + period_ * (iterations - 1);
  }

  uint32_t gpu_group() const override { return static_cast<uint32_t>(playbook_->layout.tensor); }

  RecipeFacts facts() const override { return facts_; }

  std::vector<uint32_t> stages(const Allocation& allocation, const ClusterSettings& cluster) const override {
    std::vector<uint32_t> stages;
    for (const WiredProcess& process :
         wire(playbook_->layout, playbook_->scripts, allocation, cluster).processes)
      stages.push_back(static_cast<uint32_t>(process.stage));
    return stages;
  }

  Deployment deploy(const Allocation& allocation, const JobContext& context) const override {
    Wiring wiring = wire(playbook_->layout, playbook_->scripts, allocation, context.settings.cluster);
    Deployment deployment{.communicators = std::move(wiring.communicators)};
    for (RankId rank = 0; rank < wiring.processes.size(); ++rank) {
      WiredProcess& process = wiring.processes[rank];
      const WorkerId worker = process.worker;
      const auto gpus = static_cast<uint32_t>(process.replicas * gpu_group());
      deployment.processes.push_back(
          {worker, gpus, make_stage_program(playbook_, std::move(process), rank, context)});
    }
    return deployment;
  }

  std::vector<CommunicatorTraffic> traffic(const Allocation& allocation,
                                           const ClusterSettings& cluster) const override {
    return traffic_of(wire(playbook_->layout, playbook_->scripts, allocation, cluster), playbook_->scripts);
  }

 private:
  std::shared_ptr<const Playbook> playbook_;
  RecipeFacts facts_;
  Time first_;
  Time period_;
};

}  // namespace

std::shared_ptr<const Recipe> transformer_recipe(const Architecture& model, const Layout& layout,
                                                 const GpuFigures& gpu, const IntraWorkerSettings& inside) {
  return std::make_shared<TransformerRecipe>(model, layout, gpu, inside);
}

}  // namespace trainyard
