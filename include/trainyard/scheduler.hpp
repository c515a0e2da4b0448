#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace trainyard {

/// A layer whose gradient is ready on all of its job's workers, and has not wholly ended.
struct AvailableLayer {
  uint64_t request = 0;  ///< Its place among the job's gradients, which identifies it.
  uint32_t layer = 0;
  uint64_t elements = 0;
  uint64_t unstarted = 0;  ///< Elements in no chunk yet.
  uint64_t unended = 0;    ///< Those, and the ones in flight.
};

/// A job's available layers, lowest first. It reads like a std::vector, and changes as quickly at its front
/// as at its back.
class AvailableLayers {
 public:
  using value_type = AvailableLayer;
  using iterator = std::vector<AvailableLayer>::iterator;
  using const_iterator = std::vector<AvailableLayer>::const_iterator;

  AvailableLayers(std::vector<AvailableLayer> layers = {}) : places_(std::move(layers)) {}
  AvailableLayers(std::initializer_list<AvailableLayer> layers) : places_(layers) {}
  operator std::vector<AvailableLayer>() const { return {begin(), end()}; }

  iterator begin() { return places_.begin() + first_; }
  iterator end() { return places_.end(); }
  const_iterator begin() const { return places_.begin() + first_; }
  const_iterator end() const { return places_.end(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() const { return std::make_reverse_iterator(end()); }
  auto rend() const { return std::make_reverse_iterator(begin()); }
  auto crbegin() const { return rbegin(); }
  auto crend() const { return rend(); }

  bool empty() const { return begin() == end(); }
  size_t size() const { return static_cast<size_t>(end() - begin()); }
  const AvailableLayer* data() const { return places_.data() + first_; }
  const AvailableLayer& operator[](size_t index) const { return data()[index]; }
  const AvailableLayer& at(size_t index) const { return places_.at(static_cast<size_t>(first_) + index); }
  const AvailableLayer& front() const { return *begin(); }
  const AvailableLayer& back() const { return places_.back(); }

  void push_back(const AvailableLayer& layer) { places_.push_back(layer); }
  iterator insert(const_iterator place, const AvailableLayer& layer);
  void erase(const_iterator place);

 private:
  std::vector<AvailableLayer> places_;
  std::ptrdiff_t first_ = 0;  ///< The places before it are spare.
};

/// A job as a scheduler sees it. A job with several groups of replicas appears once for each.
struct ScheduledJob {
  struct Chunk {
    uint64_t request = 0;
    uint64_t elements = 0;
  };

  uint32_t job = 0;
  uint32_t id = 0;  ///< Unique, even if the job is preempted and starts again.
  uint32_t layers = 0;
  std::vector<uint32_t> workers;  ///< In rising order, like the next two.
  std::vector<uint32_t> links;
  std::vector<uint32_t> switches;
  AvailableLayers available;
  std::deque<Chunk> in_flight;  ///< Oldest first.
  uint32_t priority = 0;

  /// The lowest layer with elements still to start, if any.
  const AvailableLayer* lowest_unstarted() const;

  /// The available layer with this `request`.
  const AvailableLayer& layer_of(uint64_t request) const;
};

/// What a scheduler can see and do while it decides.
class SchedulerControls {
 public:
  /// By `job`, then by `id`.
  using Jobs = std::map<std::pair<uint32_t, uint32_t>, const ScheduledJob*>;

  virtual ~SchedulerControls() = default;

  /// The jobs that have an available layer.
  virtual const Jobs& active() const = 0;

  /// Those for which a layer has become available or a chunk has ended since the last decision.
  virtual const std::vector<const ScheduledJob*>& changed() const = 0;

  /// Hands the next `elements` of `layer`, or what is left of it, to all of the job's workers.
  virtual void start_chunk(const ScheduledJob& job, const AvailableLayer& layer, uint64_t elements) = 0;

  /// Gives the job's packets a network priority, from 1, the highest. The scheduler's entry must say
  /// `uses_priorities`.
  virtual void set_priority(const ScheduledJob& job, uint32_t priority) = 0;

  /// The seconds since each of the job's now stalled processes last computed, summed. Needs `uses_idle_time`.
  virtual double idle_seconds(const ScheduledJob& job) = 0;
};

/// Decides when gradients are sent, in what pieces and at what priority. Each simulation makes its own, and
/// calls it from one thread at a time.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Called as each layer becomes available, in that order.
  virtual void layer_available(const ScheduledJob& /*job*/, const AvailableLayer& /*layer*/) {}

  /// The job has finished or was preempted, and its chunks in flight will never end. Forget it.
  virtual void job_left(const ScheduledJob& /*job*/) {}

  /// Called once all of an instant's news is in.
  virtual void decide(SchedulerControls& controls) = 0;

  virtual bool uses_idle_time() const { return false; }
};

/// The keys of an experiment's `collective` section that are meant for schedulers.
struct SchedulerSettings {
  uint64_t chunk_elements = 0;
  uint32_t credit = 0;
  std::string weighting;
  bool exclusive = false;
};

/// A choice for `collective.scheduler`.
struct SchedulerEntry {
  std::string name;
  std::string help;
  /// It may be called from several threads at once.
  std::function<std::unique_ptr<Scheduler>(const SchedulerSettings&)> make;
  bool uses_priorities = false;
  bool uses_chunks = false;  ///< Only for the estimate of how long a run takes.
  /// Whether one job can delay another that shares no link with it. If not, fast-forward can skip more.
  bool couples_all_jobs = true;
  /// Whether it remembers anything from one decision to the next. If it does not, and does not couple all
  /// jobs, each group of jobs that share links gets a scheduler of its own, and the groups run in parallel.
  bool keeps_history = true;
};

}  // namespace trainyard
