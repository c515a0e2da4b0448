#include <trainyard/main.hpp>

namespace {

using namespace trainyard;

/// One chunk in flight in the whole cluster, from the job whose lowest layer has the least left to send.
class SmallestFirst final : public Scheduler {
 public:
  explicit SmallestFirst(uint64_t chunk_elements) : chunk_elements_(chunk_elements) {}

  void decide(SchedulerControls& controls) override {
    const ScheduledJob* best = nullptr;
    for (const auto& [key, job] : controls.active()) {
      if (!job->in_flight.empty()) return;
      if (best == nullptr || job->available.front().unstarted < best->available.front().unstarted) best = job;
    }
    if (best != nullptr) controls.start_chunk(*best, best->available.front(), chunk_elements_);
  }

 private:
  uint64_t chunk_elements_;
};

std::unique_ptr<Scheduler> smallest_first(const SchedulerSettings& settings) {
  return std::make_unique<SmallestFirst>(settings.chunk_elements);
}

std::vector<uint32_t> last_fit(const PlacementRequest& request) {
  std::vector<uint32_t> workers;
  for (auto worker = static_cast<uint32_t>(request.free.size()); worker-- > 0;)
    workers.insert(workers.end(), request.free[worker] - request.free[worker] % request.group, worker);
  workers.resize(request.gpus);
  return workers;
}

}  // namespace

int main(int argc, char** argv) {
  Extensions mine;
  mine.schedulers.push_back({"smallest_first", "One chunk at a time, shortest layer first.", smallest_first});
  mine.placements.push_back({"last_fit", "The free GPUs of the highest-numbered workers.", last_fit});
  return trainyard::main(argc, argv, mine);
}
