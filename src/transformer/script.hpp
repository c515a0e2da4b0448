#pragma once

#include <array>
#include <map>
#include <vector>

#include "training/iteration.hpp"
#include "transformer/compute_model.hpp"
#include "transformer/local_time.hpp"

namespace trainyard {

/// The ways in which a process talks to others.
enum class ExchangeKind : uint8_t {
  gradients,
  expert_gradients,
  weights,
  expert_weights,
  tokens,
  to_next,
  from_previous,
  to_previous,
  from_next
};
inline constexpr size_t exchange_kinds = 9;

/// Exchanges are awaited in groups, called signals. The weights of bucket b have `first_weights + b`.
namespace signals {
inline constexpr uint32_t sent = 0;
inline constexpr uint32_t received = 1;
inline constexpr uint32_t tokens = 2;
inline constexpr uint32_t gradients = 3;
inline constexpr uint32_t first_weights = 4;
}  // namespace signals

/// One instruction to a stage's processes.
struct ScriptStep {
  enum class Action : uint8_t { work, start, await };
  enum class When : uint8_t { always, first_micro_batch, last_micro_batch };

  Action action = Action::work;
  When when = When::always;

  WorkSpan::Kind kind = WorkSpan::Kind::forward;
  uint32_t block = 0;
  Time length;
  Time tensor_time;  ///< Of the collectives inside the tensor group that follow the work.

  ExchangeKind exchange = ExchangeKind::gradients;
  uint32_t bucket = 0;
  double bytes = 0;  ///< The buffer of one tensor group.

  uint32_t signal = 0;            ///< That a start counts towards, or that is awaited.
  Traffic blame = Traffic::data;  ///< For a wait.
};

using ScriptSteps = std::vector<ScriptStep>;

/// What every process of one pipeline stage does in an iteration, wherever it is placed.
struct StageScript {
  struct Chunk {
    ScriptSteps forward;
    ScriptSteps backward;
  };
  ScriptSteps opening;
  std::vector<Chunk> chunks;  ///< Run in the stage's PassOrder.
  ScriptSteps closing;        ///< Ends with the update.
  uint32_t buckets = 0;
  /// By ExchangeKind: how often an iteration starts an exchange of so many bytes.
  std::array<std::map<double, uint64_t>, exchange_kinds> exchanges;

  /// Per GPU and iteration.
  double flops = 0;
  double recomputed_flops = 0;
  std::array<double, traffic_kinds> bytes_sent{};
};

StageScript write_script(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                         const IntraWorkerSettings& inside, uint64_t stage);

}  // namespace trainyard
