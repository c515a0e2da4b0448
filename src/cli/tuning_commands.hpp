#pragma once

#include "cli/commands.hpp"
#include "experiment/experiment.hpp"
#include "tuning/task_pool.hpp"

// What `calibrate` and `layouts` share.

namespace trainyard {

/// The experiment without its `sweep`, of which it warns.
Experiment load_unswept(const ExperimentFlags& flags, InputFiles& files);

/// Threads that heed Ctrl-C, and show each step's progress until they are destroyed.
TaskPool watched_threads(uint32_t threads);

/// Refuses an `--out` that cannot be written, or that holds anything but an earlier `what`, which
/// `is_earlier` knows by its first bytes.
void check_out_file(const std::string& path, std::string_view what, bool (*is_earlier)(std::string_view));

}  // namespace trainyard
