#include "transformer/exchange.hpp"

namespace trainyard {

Exchange exchange_of(ExchangeKind kind, const Layout& layout) {
  const Copies copies =
      kind < ExchangeKind::expert_gradients ? layout.dense_copies() : layout.expert_copies();
  switch (kind) {
    case ExchangeKind::gradients:
    case ExchangeKind::expert_gradients:
      if (layout.zero == 0) return {{copies.stride, copies.count}, Operation::all_reduce};
      return {{copies.stride, copies.shards}, Operation::reduce_scatter};
    case ExchangeKind::weights:
    case ExchangeKind::expert_weights:
      return {{copies.stride, copies.shards}, Operation::all_gather};
    case ExchangeKind::shards:
    case ExchangeKind::expert_shards:
      if (layout.zero == 0) return {};
      return {{copies.stride * copies.shards, copies.count / copies.shards}, Operation::all_reduce};
    case ExchangeKind::tokens:
      return {{layout.gpus_per_expert(), layout.expert}, Operation::all_to_all, Traffic::expert};
    case ExchangeKind::tensor:
      // A reduce-scatter loads the same links as an all-gather, so one communicator serves for both.
      return {{1, layout.tensor},
              layout.sequence_parallel ? Operation::all_gather : Operation::all_reduce,
              Traffic::tensor};
    case ExchangeKind::context:
      return {{layout.tensor, layout.context}, Operation::all_gather, Traffic::context};
    default:
      return {{}, Operation::send, Traffic::pipeline};
  }
}

}  // namespace trainyard
