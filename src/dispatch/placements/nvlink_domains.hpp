#pragma once

#include "dispatch/placement.hpp"

namespace trainyard {

/// Packs a job into as few NVLink domains as keep its blocks whole, trying the largest block first. The
/// cluster must have enough free groups.
Allocation pack_into_domains(const Demand& demand, const FreeGpus& free);

}  // namespace trainyard
