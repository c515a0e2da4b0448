#pragma once

#include "transformer/script.hpp"

namespace trainyard {

/// How long a stage waits for the others in one iteration on the ideal network.
struct Bubble {
  Time between_passes;
  Time before_update;
};

/// One iteration on the ideal network.
struct IdealIteration {
  Time length;
  std::vector<Bubble> bubbles;  ///< By stage.
};

/// All that a job's programs share.
struct Playbook {
  Layout layout;
  double overlap_slowdown = 0;
  std::vector<StageScript> scripts;  ///< By stage.
  IdealIteration first;              ///< All stages begin it at once.
  IdealIteration later;
};

Playbook write_playbook(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                        const Settings& settings);

}  // namespace trainyard
