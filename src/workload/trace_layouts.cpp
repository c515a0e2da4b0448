#include "workload/trace_layouts.hpp"

#include <algorithm>

namespace trainyard {
namespace {

LayoutSettings with_cells(LayoutSettings layout, const RowLayout& cells) {
  ParallelismSettings split = layout.parallelism.value_or(ParallelismSettings());
  split.tensor = cells.tensor.value_or(split.tensor);
  split.pipeline = cells.pipeline.value_or(split.pipeline);
  split.virtual_stages = cells.virtual_stages.value_or(split.virtual_stages);
  split.expert = cells.expert.value_or(split.expert);
  split.zero = cells.zero.value_or(split.zero);
  split.context = cells.context.value_or(split.context);
  layout.parallelism = split;
  if (cells.global_batch) layout.global_batch = *cells.global_batch;
  if (cells.micro_batch) layout.micro_batch = *cells.micro_batch;
  if (cells.is_fp8) layout.precision = *cells.is_fp8 ? Precision::fp8 : Precision::bf16;
  if (cells.recompute)
    layout.recompute = cells.recompute == RowRecompute::full        ? Recompute::full
                       : cells.recompute == RowRecompute::selective ? Recompute::selective
                                                                    : Recompute::none;
  return layout;
}

}  // namespace

TraceLayouts::TraceLayouts(const Models& models, const std::vector<TraceLayoutSettings>& entries,
                           Field written)
    : entries_(entries), written_(std::move(written)), used_(entries.size()) {
  for (const TraceLayoutSettings& entry : entries)
    models_.push_back(entry.model ? models.resolve(*entry.model, written_.item(models_.size())["model"])
                                  : "");
}

const LayoutSettings* TraceLayouts::of(const std::string& model, uint32_t gpus, const RowLayout& cells) {
  const auto suits = [&](size_t entry) {
    return (models_[entry].empty() || models_[entry] == model) &&
           entries_[entry].min_gpus.value_or(gpus) <= gpus && gpus <= entries_[entry].max_gpus.value_or(gpus);
  };
  size_t entry = 0;
  while (entry < entries_.size() && !suits(entry)) ++entry;
  const bool found = entry < entries_.size();
  if (!found && cells == RowLayout()) return nullptr;
  if (found) used_[entry] = true;
  const auto [known, is_new] = layouts_.try_emplace({entry, cells});
  if (is_new) known->second = with_cells(found ? entries_[entry].layout : LayoutSettings(), cells);
  return &known->second;
}

bool TraceLayouts::names(const std::string& model) const {
  return std::ranges::count(models_, model) > 0;
}

std::vector<Field> TraceLayouts::unused() const {
  std::vector<Field> fields;
  for (size_t entry = 0; entry < entries_.size(); ++entry)
    if (!used_[entry]) fields.push_back(written_.item(entry));
  return fields;
}

}  // namespace trainyard
