#include "transformer/playbook.hpp"

#include <algorithm>

#include "transformer/schedule.hpp"

namespace trainyard {
namespace {

Time busy_time(const ScriptSteps& steps) {
  Time sum;
  for (const ScriptStep& step : steps) sum += step.length + step.tensor_time;
  return sum;
}

/// Up to the updates.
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
    ideal.bubbles.push_back({ends[stage] - begin[stage] - busy[stage], ideal.length - ends[stage]});
  return ideal;
}

}  // namespace

Playbook write_playbook(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                        const Settings& settings) {
  Playbook playbook{layout, gpu.overlap_slowdown, write_scripts(model, layout, gpu, settings)};
  std::vector<Time> updates;
  updates.reserve(layout.pipeline);
  for (const StageScript& script : playbook.scripts) updates.push_back(busy_time(script.closing));
  // All stages begin to update when the first has ended its passes, so every later iteration is alike.
  playbook.first = ideal_iteration(playbook, std::vector<Time>(layout.pipeline));
  playbook.first.length += std::ranges::max(updates);
  playbook.later = ideal_iteration(playbook, updates);
  return playbook;
}

}  // namespace trainyard
