#pragma once

#include "transformer/compute_model.hpp"
#include "transformer/script_pen.hpp"

namespace trainyard {

/// Writes a block's passes: its kernels, and the tensor, context and expert collectives between them.
class BlockWriter {
 public:
  /// The arguments must outlive it.
  BlockWriter(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
              const Settings& settings);

  void forward(const Block& block, ScriptPen& pen);

  /// With what it has to recompute.
  void backward(const Block& block, ScriptPen& pen);

  /// Comes after the last block of a pass.
  void end_pass(ScriptPen& pen) const;

 private:
  enum class Phase : uint8_t { forward, recomputation, backward };

  /// One block's way through one phase.
  struct Visit {
    ScriptPen& pen;
    uint32_t block = 0;
    Phase phase = Phase::forward;
    Time spent;

    Time length(const PartCost& cost) const {
      return phase == Phase::backward ? cost.backward : cost.forward;
    }
    void count(const PartCost& cost) const;
    void work(Time length, Time tensor_time = {});
    void run(const PartCost& cost);
  };

  const LayerCost& cost_of(const LayerShape& layer);
  void visit_layer(Visit visit);
  void attend(Visit& visit, const LayerShape& layer, const PartCost& core) const;
  void run_experts(Visit& visit, const LayerShape& layer, const PartCost& experts) const;
  void run_and_reduce(Visit& visit, const PartCost& cost, Time more_products = {}) const;

  const Architecture& model_;
  const Layout& layout_;
  const GpuFigures& gpu_;
  LocalShape shape_;
  ComputeModel compute_;
  std::vector<std::pair<LayerShape, LayerCost>> costs_;  ///< Of each kind of layer met so far.
  int tensor_collectives_;                               ///< That one reduction takes.
  Time tensor_time_;                                     ///< Of one reduction in one NVLink domain.
  Time likely_tensor_time_;  ///< The same where a packed job has it, which may be across the network.
  Time tensor_wait_;         ///< What each reduction adds to those.
  bool tensor_spans_workers_;
};

}  // namespace trainyard
