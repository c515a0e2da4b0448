#include "network/packet/broadcast.hpp"

#include <algorithm>

namespace trainyard::packet {

Broadcast::Broadcast(Step& sum) : sum_(&sum), ports_(sum.exits().begin(), sum.exits().end()) {
  std::ranges::stable_sort(ports_, {}, [](const Exit& exit) { return exit.step->rack; });
  fan_outs_.reserve(ports_.size() / 2);
}

void Broadcast::group(const std::function<uint32_t(RackId)>& region_of) {
  fan_outs_.clear();
  sum_->exit_count = 0;
  for (auto first = ports_.begin(); first != ports_.end();) {
    const uint32_t region = region_of(first->step->rack);
    const auto end = std::find_if(first, ports_.end(),
                                  [&](const Exit& exit) { return region_of(exit.step->rack) != region; });
    Exit& exit = sum_->several_exits[sum_->exit_count++] = *first;
    if (end - first > 1) {
      Step& fan_out = fan_outs_.emplace_back(*first->step);
      fan_out.kind = Step::Kind::fan_out;
      fan_out.several_exits = &*first;
      fan_out.exit_count = end - first;
      exit.step = &fan_out;
    }
    first = end;
  }
  sum_->only_exit = sum_->several_exits[0];
}

void Broadcast::close() {
  for (Step& fan_out : fan_outs_) fan_out.kind = Step::Kind::closed;
}

}  // namespace trainyard::packet
