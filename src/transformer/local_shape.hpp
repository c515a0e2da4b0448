#pragma once

#include <algorithm>

#include "transformer/layout.hpp"

namespace trainyard {

/// The sizes that one GPU works with in one micro-batch.
struct LocalShape {
  LocalShape(const Architecture& model, const Layout& layout)
      : tensor(static_cast<double>(layout.tensor)),
        sequence(static_cast<double>(model.sequence_length)),
        tokens(sequence * static_cast<double>(layout.micro_batch) / static_cast<double>(layout.context)),
        hidden(static_cast<double>(model.hidden)),
        vocabulary(split(model.vocabulary)),
        residual(tokens * hidden / static_cast<double>(layout.sequence_split())),
        gpus_per_expert(static_cast<double>(layout.gpus_per_expert())),
        imbalance(std::min(layout.expert_imbalance, static_cast<double>(layout.expert))) {}

  /// The GPU's part of what its tensor group has `whole` of.
  double split(uint64_t whole) const { return static_cast<double>(whole) / tensor; }

  /// The bytes that pass from one layer to the next, in the whole tensor group.
  double activation_bytes() const { return tokens * hidden * bytes_per_value; }

  /// The values of queries, keys, values and their result.
  double attention_values(const AttentionShape& attention) const {
    return tokens * split(attention.query_width() + attention.key_width() + attention.value_width() +
                          attention.output_width());
  }

  /// The values in its heads' attention matrices.
  double scores(const AttentionShape& attention) const { return tokens * sequence * split(attention.heads); }

  /// The tokens that it hands to experts: one counts once for each of its experts.
  double dispatched(const MlpShape& mlp) const { return tokens * split(mlp.experts_per_token); }

  /// The tokens that its own experts get, on average.
  double routed(const MlpShape& mlp) const { return dispatched(mlp) * gpus_per_expert; }

  double expert_width(const MlpShape& mlp) const {
    return static_cast<double>(mlp.expert_width) / gpus_per_expert;
  }

  double tensor;
  double sequence;
  double tokens;
  double hidden;
  double vocabulary;
  double residual;  ///< The values that a norm or a residual addition works on.
  double gpus_per_expert;
  double imbalance;  ///< The tokens of the busiest GPU's experts, over the mean.
};

}  // namespace trainyard
