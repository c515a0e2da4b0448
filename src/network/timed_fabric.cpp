#include "network/timed_fabric.hpp"

#include <algorithm>
#include <map>

#include "core/ring_buffer.hpp"
#include "network/id_map.hpp"
#include "network/start_gate.hpp"

namespace trainyard {
namespace {

class TimedFabric final : public ControlFabric {
 public:
  explicit TimedFabric(CollectiveTiming* timing) : timing_(timing) {}

  void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) override {
    opened_.add(id, std::make_unique<Opened>(Opened{StartGate(*plan)}));
  }

  void close(Time /*at*/, CommunicatorId id) override {
    opened_.remove(id);
    std::erase_if(due_, [id](const auto& due) { return due.second == id; });
  }

  void declare(CommunicatorId id, uint64_t elements) override { opened_.at(id)->sizes.push(elements); }

  void start(Time at, CommunicatorId id, MemberId member) override {
    Opened& opened = *opened_.at(id);
    if (!opened.gate.opens_with(member)) return;
    due_.emplace(timing_ != nullptr ? timing_->end(at, id, opened.sizes.front()) : at, id);
    opened.sizes.pop();
  }

  void set_priority(Time /*at*/, CommunicatorId /*id*/, uint32_t /*priority*/) override {}

  void take_over(Time /*at*/, Fabric& other, std::span<const CommunicatorId> ids) override {
    auto& from = dynamic_cast<TimedFabric&>(other);
    for (const CommunicatorId id : ids) opened_.add(id, from.opened_.remove(id));
    std::erase_if(from.due_, [&](const auto& due) {
      const bool moves = std::binary_search(ids.begin(), ids.end(), due.second);
      if (moves) due_.insert(due);
      return moves;
    });
  }

  Time next_time() const override { return due_.empty() ? Time::never() : due_.begin()->first; }

  void advance(Time now, std::vector<Arrival>& arrivals) override {
    for (; next_time() <= now; due_.erase(due_.begin())) {
      const auto [at, id] = *due_.begin();
      for (const MemberId receiver : opened_.at(id)->gate.receivers()) arrivals.push_back({at, id, receiver});
    }
  }

 private:
  struct Opened {
    StartGate gate;
    RingBuffer<uint64_t> sizes;  ///< Of the collectives that have not set off.
  };

  CollectiveTiming* timing_;
  IdMap<std::unique_ptr<Opened>> opened_;  ///< By communicator.
  std::multimap<Time, CommunicatorId> due_;
};

}  // namespace

std::unique_ptr<ControlFabric> make_timed_fabric(CollectiveTiming* timing) {
  return std::make_unique<TimedFabric>(timing);
}

}  // namespace trainyard
