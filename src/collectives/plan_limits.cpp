#include "collectives/plan_limits.hpp"

#include <fmt/core.h>

#include "experiment/wording.hpp"

namespace trainyard {

// Each keeps a plan to 2^22 transfers, as the other algorithms' are in the largest cluster.
void check_plan_members(std::string_view pattern, size_t members) {
  const bool exchanges = pattern == "parameter_server" || pattern == "all_to_all";
  const size_t most = exchanges ? 2048 : pattern == "halving_doubling" ? (1U << 17) - 1 : SIZE_MAX;
  if (members <= most) return;
  throw PlanTooLarge(fmt::format(
      "a collective among {} workers passes the limit of {} for {}; use {}", members, grouped(most), pattern,
      pattern == "all_to_all" ? "a smaller parallelism.expert"
                              : "fewer workers, or another algorithm such as ring"));
}

void check_plan_hops(uint64_t hops, size_t members, bool sprayed) {
  constexpr uint64_t most = 1U << 26;
  if (hops <= most) return;
  throw PlanTooLarge(
      fmt::format("a collective among {} workers passes the limit of {} hops over all its routes; use fewer "
                  "workers or cards{}",
                  members, grouped(most), sprayed ? ", or network.routing: ecmp" : ""));
}

}  // namespace trainyard
