#include "network/ideal_fabric.hpp"

#include <algorithm>

#include "network/id_map.hpp"
#include "network/start_gate.hpp"

namespace trainyard {
namespace {

class IdealFabric final : public ControlFabric {
 public:
  void open(CommunicatorId id, std::shared_ptr<const RoutedPlan> plan) override {
    gates_.add(id, std::make_unique<StartGate>(*plan));
  }

  void close(Time /*at*/, CommunicatorId id) override {
    gates_.remove(id);
    std::erase_if(due_, [id](const Arrival& arrival) { return arrival.communicator == id; });
  }

  void declare(CommunicatorId /*id*/, uint64_t /*elements*/) override {}

  void start(Time at, CommunicatorId id, MemberId member) override {
    StartGate& gate = *gates_.at(id);
    if (!gate.opens_with(member)) return;
    for (const MemberId receiver : gate.receivers()) due_.push_back({at, id, receiver});
  }

  void set_priority(Time /*at*/, CommunicatorId /*id*/, uint32_t /*priority*/) override {}

  void take_over(Time /*at*/, Fabric& other, std::span<const CommunicatorId> ids) override {
    auto& from = dynamic_cast<IdealFabric&>(other);
    for (const CommunicatorId id : ids) gates_.add(id, from.gates_.remove(id));
    // Whatever is still due, on either side, is due at this instant.
    std::erase_if(from.due_, [&](const Arrival& arrival) {
      const bool moves = std::binary_search(ids.begin(), ids.end(), arrival.communicator);
      if (moves) due_.push_back(arrival);
      return moves;
    });
  }

  Time next_time() const override { return due_.empty() ? Time::never() : due_.front().at; }

  void advance(Time now, std::vector<Arrival>& arrivals) override {
    auto later = due_.begin();
    while (later != due_.end() && later->at <= now) arrivals.push_back(*later++);
    due_.erase(due_.begin(), later);
  }

 private:
  IdMap<std::unique_ptr<StartGate>> gates_;  ///< By communicator.
  std::vector<Arrival> due_;
};

}  // namespace

std::unique_ptr<ControlFabric> make_ideal_fabric() {
  return std::make_unique<IdealFabric>();
}

}  // namespace trainyard
