#pragma once

#include <memory>
#include <vector>

#include "training/program.hpp"

namespace trainyard {

/// A gradient bucket with its mean times.
struct Layer {
  uint64_t elements = 0;
  Time forward;
  Time backward;
  Time update;
};

/// Plain data-parallel training of `layers`, of which there is at least one: a process on each worker.
/// `scaled_from`, as in RecipeFacts, must outlive it.
std::shared_ptr<const Recipe> data_parallel_recipe(std::vector<Layer> layers,
                                                   std::string_view scaled_from = {});

}  // namespace trainyard
