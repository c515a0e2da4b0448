#pragma once

#include "session/prepare.hpp"

namespace trainyard {

/// Warns of what is valid but probably not meant, such as settings that can affect no job.
void add_warnings(PreparedRun& run);

}  // namespace trainyard
