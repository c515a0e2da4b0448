#pragma once

#include <memory>

#include "training/program.hpp"
#include "transformer/playbook.hpp"
#include "transformer/wiring.hpp"

namespace trainyard {

/// The program that follows its stage's script.
std::unique_ptr<Program> make_stage_program(std::shared_ptr<const Playbook> playbook, WiredProcess process,
                                            RankId rank, const JobContext& context,
                                            const CollectiveLibrary& library);

}  // namespace trainyard
