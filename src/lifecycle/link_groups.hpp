#pragma once

#include <span>
#include <vector>

#include "core/ids.hpp"

namespace trainyard {

/// Given each job's links in rising order, the groups of jobs that can reach each other through shared ones.
/// Jobs are named by their places in `links`. Each group is in rising order, and so are the groups by their
/// first jobs.
std::vector<std::vector<uint32_t>> link_groups(std::span<const std::span<const LinkId>> links);

}  // namespace trainyard
