#include "actors/directory.hpp"
#include "actors/spawn.hpp"

namespace trainyard {
namespace {

/// Passes commands to a network model, and its arrivals to workers.
class FabricShell final : public FabricActor::base {
 public:
  /// `advanced` is `fabric` again if this actor is to advance it.
  FabricShell(caf::actor_config& config, PostOffice& office, Fabric& fabric, ControlFabric* advanced)
      : FabricActor::base(config), office_(office), fabric_(fabric), advanced_(advanced) {}

  void announce(Time at, std::span<const Arrival> arrivals) {
    for (const Arrival& arrival : arrivals) {
      const RoutedPlan* plan = plans_[arrival.communicator].get();
      if (plan == nullptr) continue;
      office_.send(
          at, msg::DataArrives{{plan->members[arrival.member].worker, arrival.communicator, arrival.member},
                               arrival.at});
    }
  }

 private:
  behavior_type make_behavior() override {
    return {
        [this](const msg::Start& start) {
          if (plans_[start.communicator]) fabric_.start(office_.now(), start.communicator, start.member);
          set_alarm();
        },
        [this](const msg::Advance&) { advance(); },
        [this](const msg::Declare& declare) { fabric_.declare(declare.communicator, declare.elements); },
        [this](const msg::SetPriority& change) {
          fabric_.set_priority(office_.now(), change.communicator, change.priority);
          set_alarm();
        },
        [this](const msg::OpenPlan& opened) {
          plans_.resize(opened.communicator + 1);
          plans_.back() = opened.plan;
          fabric_.open(opened.communicator, opened.plan);
        },
        [this](const msg::ClosePlan& closed) {
          fabric_.close(office_.now(), closed.communicator);
          plans_[closed.communicator].reset();
          set_alarm();
        },
    };
  }

  void advance() {
    alarms_.pop_back();
    if (advanced_->next_time() == office_.now()) advance_to(office_.now());
    // Nothing can disturb it before the next message, so until then it needs no alarm.
    for (Time next; (next = advanced_->next_time()) < office_.next_time();) advance_to(next);
    set_alarm();
  }

  void advance_to(Time time) {
    arrivals_.clear();
    advanced_->advance(time, arrivals_);
    announce(time, arrivals_);
  }

  /// Alarms cannot be taken back, so a new one is set only if it is earlier than all that are still to ring.
  void set_alarm() {
    if (advanced_ == nullptr) return;
    const Time next = advanced_->next_time();
    if (next >= (alarms_.empty() ? Time::never() : alarms_.back())) return;
    alarms_.push_back(next);
    office_.send(next, msg::Advance{});
  }

  PostOffice& office_;
  Fabric& fabric_;
  ControlFabric* advanced_;
  std::vector<std::shared_ptr<const RoutedPlan>> plans_;  ///< By communicator; null once closed.
  std::vector<Time> alarms_;                              ///< The earliest last.
  std::vector<Arrival> arrivals_;
};

}  // namespace

void spawn_fabric(PostOffice& office, Fabric& fabric) {
  office.directory().fabric = office.directory().spawn<FabricShell>(office, fabric, nullptr);
}

void spawn_control_fabric(PostOffice& office, ControlFabric& fabric) {
  office.directory().fabric = office.directory().spawn<FabricShell>(office, fabric, &fabric);
}

void announce_arrivals(PostOffice& office, Time at, std::span<const Arrival> arrivals) {
  Directory::object_of<FabricShell>(office.directory().fabric).announce(at, arrivals);
}

}  // namespace trainyard
