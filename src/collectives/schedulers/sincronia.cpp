#include <algorithm>

#include "collectives/scheduler.hpp"

namespace trainyard {
namespace {

double share_left(const AvailableLayer& layer) {
  return static_cast<double>(layer.unended) / static_cast<double>(layer.elements);
}

class Sincronia final : public Scheduler {
 public:
  explicit Sincronia(SchedulerSettings settings)
      : settings_(std::move(settings)), weighting_(lookup(weightings(), settings_.weighting)) {}

  bool uses_idle_time() const override { return weighting_.uses_idle_time; }

  void decide(SchedulerControls& controls) override {
    collect_offers(controls);
    for (auto position = static_cast<uint32_t>(offers_.size()); position > 0; --position)
      controls.set_priority(*remove_last(ports_[busiest_worker()]).job, position);
    for (const ScheduledJob* job : controls.changed()) fill_credit(controls, *job, settings_);
  }

 private:
  struct Offer {
    const ScheduledJob* job = nullptr;
    uint64_t size = 0;
    double weight = 0;
    bool placed = false;
  };

  /// A worker, with the offers on it in order of job number.
  struct Port {
    uint64_t load = 0;
    std::vector<uint32_t> offers;
  };

  struct Candidate {
    uint64_t load = 0;
    WorkerId worker = 0;
    bool operator<(const Candidate& other) const {
      return load != other.load ? load < other.load : worker > other.worker;
    }
  };

  void collect_offers(SchedulerControls& controls) {
    offers_.clear();
    heap_.clear();
    for (const auto& entry : controls.active()) {
      const ScheduledJob& job = *entry.second;
      const AvailableLayer& layer =
          job.in_flight.empty() ? job.available.front() : job.layer_of(job.in_flight.front().request);
      if (ports_.size() <= job.workers.back()) ports_.resize(job.workers.back() + 1);
      for (const WorkerId worker : job.workers) {
        Port& port = ports_[worker];
        if (port.load == 0) {
          port.offers.clear();
          heap_.push_back({0, worker});
        }
        port.load += layer.unended;
        port.offers.push_back(static_cast<uint32_t>(offers_.size()));
      }
      offers_.push_back({&job, layer.unended, weighting_.weight(job, layer, controls)});
    }
    for (Candidate& candidate : heap_) candidate.load = ports_[candidate.worker].load;
    std::make_heap(heap_.begin(), heap_.end());
  }

  /// Loads only fall, so an entry of the heap is corrected when it comes to the top.
  WorkerId busiest_worker() {
    while (heap_.front().load != ports_[heap_.front().worker].load) {
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.back().load = ports_[heap_.back().worker].load;
      heap_.back().load == 0 ? heap_.pop_back() : std::push_heap(heap_.begin(), heap_.end());
    }
    return heap_.front().worker;
  }

  /// Picks the port's offer that goes last, and scales the weights of the others.
  const Offer& remove_last(Port& port) {
    std::erase_if(port.offers, [this](uint32_t index) { return offers_[index].placed; });
    const auto ratio = [this](uint32_t index) {
      return offers_[index].weight / static_cast<double>(offers_[index].size);
    };
    uint32_t last = port.offers.front();
    for (const uint32_t index : port.offers)
      if (ratio(index) <= ratio(last)) last = index;
    const double least = ratio(last);
    for (const uint32_t index : port.offers)
      offers_[index].weight -= least * static_cast<double>(offers_[index].size);
    Offer& offer = offers_[last];
    offer.placed = true;
    for (const WorkerId worker : offer.job->workers) ports_[worker].load -= offer.size;
    return offer;
  }

  SchedulerSettings settings_;
  const WeightingEntry& weighting_;
  std::vector<Offer> offers_;
  std::vector<Port> ports_;  ///< By worker. Between decisions every load is 0.
  std::vector<Candidate> heap_;
};

}  // namespace

const Registry<WeightingEntry>& weightings() {
  static const Registry<WeightingEntry> all = {
      {"none", "Every job weighs 1.", [](auto&, auto&, auto&) { return 1.0; }},
      {"remaining_more", "The share of the layer still to send.",
       [](auto&, auto& layer, auto&) { return share_left(layer); }},
      {"remaining_less", "The share of the layer already sent.",
       [](auto&, auto& layer, auto&) { return 1 - share_left(layer); }},
      {"layer", "1 for layer 0, falling towards 0 for the last.",
       [](auto& job, auto& layer, auto&) { return 1 - static_cast<double>(layer.layer) / job.layers; }},
      {"idle", "The seconds for which the job's stalled processes have waited, summed.",
       [](auto& job, auto&, auto& controls) { return controls.idle_seconds(job); }, true},
  };
  return all;
}

SchedulerEntry sincronia_scheduler() {
  return {.name = "sincronia",
          .help =
              "As bytescheduler, and jobs get network priorities. Also reads weighting and "
              "compress_low_priority.",
          .make = [](const SchedulerSettings& settings) { return std::make_unique<Sincronia>(settings); },
          .uses_priorities = true,
          .uses_chunks = true,
          .couples_all_jobs = false,
          .keeps_history = false};
}

}  // namespace trainyard
