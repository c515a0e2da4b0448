#pragma once

#include "transformer/script.hpp"

namespace trainyard {

/// The GPUs of one pipeline stage on one worker.
struct WiredProcess {
  WorkerId worker = 0;
  uint32_t stage = 0;
  uint32_t gpus = 0;
  std::array<Connection, exchange_kinds> connections;  ///< By ExchangeKind.
};

struct Wiring {
  std::vector<WiredProcess> processes;  ///< By rank.
  std::vector<CommunicatorSpec> communicators;
};

/// Lays the job's GPUs on the allocation's, in order. Returns the processes of each stage.
std::vector<std::vector<ProcessGpus>> processes_by_stage(const Layout& layout, const Allocation& allocation);

Wiring wire(const Layout& layout, const std::vector<StageScript>& scripts, const Allocation& allocation,
            const CollectiveLibrary& library);

/// What each of the wiring's communicators carries in an iteration.
std::vector<CommunicatorTraffic> traffic_of(Wiring wiring, const Layout& layout,
                                            const std::vector<StageScript>& scripts);

}  // namespace trainyard
