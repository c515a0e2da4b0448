#include "cli/print_layouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/text.hpp"
#include "experiment/sections/sections.hpp"
#include "experiment/wording.hpp"
#include "experiment/yaml.hpp"
#include "results/csv_row.hpp"
#include "transformer/memory.hpp"

namespace trainyard {
namespace {

constexpr std::string_view layouts_header =
    "rank,own,tensor,sequence,context,pipeline,virtual_stages,expert,expert_tensor,data,zero,shard_group,"
    "micro_batch,recompute,estimated_s,simulated_s,tokens_per_s_gpu,mfu,memory_per_gpu_bytes,compute_share,"
    "bubble_share,exposed_tensor_share,exposed_context_share,exposed_expert_share,exposed_pipeline_share,"
    "exposed_data_share,other_share\n";

constexpr std::array shown_traffic = {Traffic::tensor, Traffic::context, Traffic::expert, Traffic::pipeline,
                                      Traffic::data};

/// The figures of a layout that both tables show.
class LayoutFigures {
 public:
  LayoutFigures(const LoneTransformer& job, const LayoutRanking& ranking)
      : job_(job), facts_(job.in_layout(ranking.layouts.front().settings).recipe->facts()) {}

  double tokens_per_gpu_second(const RankedLayout& ranked) const {
    return static_cast<double>(facts_.tokens_per_iteration.value_or(0)) / gpu_seconds(ranked);
  }

  double mfu(const RankedLayout& ranked) const {
    return facts_.model_flops_per_iteration.value_or(0) / facts_.peak_flops_per_gpu.value_or(1) /
           gpu_seconds(ranked);
  }

  double memory(const RankedLayout& ranked) const { return peak_memory(job_.model(), ranked.layout).total(); }

  /// Of compute, the bubble, each of `shown_traffic`, and the rest.
  static std::vector<double> shares(const RankedLayout& ranked) {
    const IterationFigures& figures = ranked.figures();
    std::vector<Time> parts = {figures.compute, figures.bubble};
    for (const Traffic kind : shown_traffic) parts.push_back(figures.exposed[static_cast<size_t>(kind)]);
    std::vector<double> found;
    double rest = 1;
    for (const Time part : parts) rest -= found.emplace_back(part.seconds() / figures.full.seconds());
    found.push_back(std::max(rest, 0.0));
    return found;
  }

 private:
  double gpu_seconds(const RankedLayout& ranked) const {
    return ranked.figures().full.seconds() * job_.gpus();
  }

  const LoneTransformer& job_;
  RecipeFacts facts_;  ///< Those used here are the same in every layout.
};

std::string recompute_word(Recompute recompute) {
  return recompute == Recompute::selective ? "selective" : recompute == Recompute::full ? "true" : "false";
}

std::vector<std::string> layout_cells(const Layout& layout) {
  const auto with = [](uint64_t number, bool has_more, const std::string& more) {
    return std::to_string(number) + (has_more ? more : "");
  };
  return {with(layout.tensor, layout.sequence_parallel, " seq"),
          std::to_string(layout.context),
          with(layout.pipeline, layout.virtual_stages > 1, fmt::format(" x {}", layout.virtual_stages)),
          with(layout.expert, layout.expert > 1 && layout.gpus_per_expert() > 1,
               fmt::format(" x {}", layout.gpus_per_expert())),
          std::to_string(layout.data()),
          with(layout.zero, layout.shard_group > 0, fmt::format(" in {}", layout.shard_group)),
          std::to_string(layout.micro_batch),
          recompute_word(layout.recompute)};
}

void print_tables(const LoneTransformer& job, const LayoutRanking& ranking, size_t top) {
  const LayoutFigures figures(job, ranking);
  Rows layouts = {{"rank", "tensor", "context", "pipeline", "expert", "data", "zero", "micro", "recompute",
                   "memory", "estimated", "simulated"}};
  Rows times = {{"rank", "tokens/s/GPU", "MFU", "compute", "bubble", "tensor", "context", "expert",
                 "pipeline", "data", "other"}};
  for (size_t index = 0; index < ranking.layouts.size(); ++index) {
    const RankedLayout& ranked = ranking.layouts[index];
    if (index >= top && !ranked.is_own) continue;
    const std::string rank =
        fmt::format("{}{}{}", index + 1, index < ranking.complete ? "" : "+", ranked.is_own ? " (own)" : "");
    std::vector<std::string>& row = layouts.emplace_back(layout_cells(ranked.layout));
    row.insert(row.begin(), rank);
    row.push_back(fmt::format("{:.1f} GiB", figures.memory(ranked) / (1 << 30)));
    row.push_back(readable_seconds(ranked.estimated.full.seconds()));
    row.push_back(ranked.simulated ? readable_seconds(ranked.simulated->full.seconds()) : "-");
    times.push_back({rank, grouped(std::llround(figures.tokens_per_gpu_second(ranked))),
                     readable_share(figures.mfu(ranked))});
    for (const double share : LayoutFigures::shares(ranked)) times.back().push_back(readable_share(share));
  }
  fmt::print("\nLayouts, with the time of an iteration\n");
  print_table(layouts);
  fmt::print("\nWhere the time goes; communication counts where compute waits for it\n");
  print_table(times);
}

std::string verdict_on_own(const LayoutRanking& ranking) {
  const auto own = std::ranges::find_if(ranking.layouts, &RankedLayout::is_own);
  if (own == ranking.layouts.end())
    return fmt::format("The job's own layout is not ranked: {}.", ranking.own_fault.value_or(""));
  if (own == ranking.layouts.begin()) return "The job's own layout is the best.";
  const auto index = static_cast<size_t>(own - ranking.layouts.begin());
  const double longer = own->figures().full.seconds() / ranking.layouts.front().figures().full.seconds() - 1;
  return fmt::format("The job's own layout has rank {}{}, and takes {} {} than the best.", grouped(index + 1),
                     index < ranking.complete ? "" : " or worse", readable_share(std::abs(longer)),
                     longer < 0 ? "less" : "longer");
}

/// The job's keys for `settings`, without the keys of `parallelism` that have their defaults.
std::string layout_yaml(const LayoutSettings& settings) {
  const Type<LayoutSettings> type = layout_section().type();
  const Value defaults = Field(type.write({.parallelism = ParallelismSettings()}))["parallelism"].value();
  const Value written = type.write(settings);
  std::string yaml;
  for (const Value::Entry& entry : written.entries()) {
    Value value = entry.value;
    for (const Value::Entry& initial : defaults.entries())
      if (const Value::Entry* own = value.find(initial.key); own && own->value.text() == initial.value.text())
        value = value.without(initial.key);
    yaml += fmt::format("      {}: {}\n", entry.key, to_inline_yaml(value));
  }
  return yaml;
}

}  // namespace

void print_layouts(const LoneTransformer& job, const LayoutRanking& ranking, size_t top) {
  const RankedLayout& best = ranking.layouts.front();
  fmt::print("{}: {} on {} ({}), with {} of {} an iteration.\n", printable(job.name()),
             printable(job.model_name()), counted(job.gpus(), "GPU"),
             printable(job.settings().cluster.gpu.name), counted(best.layout.global_batch, "sequence"),
             counted(job.model().sequence_length, "token"));
  fmt::print("Estimated {} that fit, and simulated {} of the best.\n",
             counted(ranking.layouts.size(), "layout"), ranking.finalists);
  print_tables(job, ranking, top);
  fmt::print("\n{}\nFor the best, give the job these keys in place of its own:\n\n{}",
             printable(verdict_on_own(ranking)), layout_yaml(best.settings));
}

std::string layouts_csv(const LoneTransformer& job, const LayoutRanking& ranking) {
  const LayoutFigures figures(job, ranking);
  const auto flag_word = [](bool value) { return value ? "true" : "false"; };
  const auto unless_zero = [](uint64_t value) { return value > 0 ? std::optional(value) : std::nullopt; };
  std::string csv(layouts_header);
  CsvRow row;
  uint64_t rank = 0;
  for (const RankedLayout& ranked : ranking.layouts) {
    const Layout& layout = ranked.layout;
    row.count(++rank)
        .text(flag_word(ranked.is_own))
        .count(layout.tensor)
        .text(flag_word(layout.sequence_parallel));
    row.count(layout.context).count(layout.pipeline).count(layout.virtual_stages).count(layout.expert);
    row.count(unless_zero(layout.expert_tensor)).count(layout.data()).count(layout.zero);
    row.count(unless_zero(layout.shard_group))
        .count(layout.micro_batch)
        .text(recompute_word(layout.recompute));
    row.seconds(ranked.estimated.full);
    row.seconds(ranked.simulated ? std::optional(ranked.simulated->full) : std::nullopt);
    row.real(figures.tokens_per_gpu_second(ranked)).real(figures.mfu(ranked));
    row.count(static_cast<uint64_t>(figures.memory(ranked)));
    for (const double share : LayoutFigures::shares(ranked)) row.real(share);
    csv += row.end();
  }
  return csv;
}

bool looks_like_layouts_csv(std::string_view text) {
  return text.starts_with(layouts_header.substr(0, layouts_header.find("sequence")));
}

}  // namespace trainyard
