#pragma once

#include "training/connector.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// The ways in which a process talks to others. Those up to `expert_shards` carry a bucket.
enum class ExchangeKind : uint8_t {
  gradients,
  weights,
  shards,  ///< Of gradients, between shard groups.
  expert_gradients,
  expert_weights,
  expert_shards,
  tokens,
  tensor,  ///< Only where a tensor group spans workers.
  context,
  to_next,
  from_previous,
  to_previous,
  from_next
};
inline constexpr size_t exchange_kinds = 13;

inline bool carries_bucket(ExchangeKind kind) {
  return kind <= ExchangeKind::expert_shards;
}

inline bool is_between_stages(ExchangeKind kind) {
  return kind >= ExchangeKind::to_next;
}

/// Who takes part in an exchange inside a stage, and what they do.
struct Exchange {
  GroupPattern groups;
  Operation operation = Operation::all_reduce;
  Traffic traffic = Traffic::data;

  /// The share of its buffer that a GPU sends, with ring algorithms.
  double sent_share() const {
    const auto gpus = static_cast<double>(groups.size);
    return (operation == Operation::all_reduce ? 2 : 1) * (gpus - 1) / gpus;
  }
};

Exchange exchange_of(ExchangeKind kind, const Layout& layout);

}  // namespace trainyard
