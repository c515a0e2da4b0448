#include "collectives/scheduler_driver.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "collectives/scheduler.hpp"

namespace trainyard {

SchedulerDriver::SchedulerDriver(const SchedulerEntry& entry, const Settings& settings,
                                 std::span<CollectiveQueue* const> queues)
    : settings_(settings),
      scheduler_(make_scheduler(entry, settings.collective)),
      may_set_priorities_(entry.uses_priorities) {
  for (CollectiveQueue* queue : queues) {
    const ScheduledJob& view = queue->view();
    queues_[view.id] = queue;
    if (!view.available.empty()) active_[{view.job, view.id}] = &view;
  }
}

void SchedulerDriver::hear(const SchedulerNews& news) {
  ScheduledJob& view = news.queue->view();
  switch (news.kind) {
    case SchedulerNews::Kind::layer_available: {
      if (view.available.empty()) {
        active_[{view.job, view.id}] = &view;
        queues_[view.id] = news.queue;
      }
      const auto later =
          std::ranges::upper_bound(view.available, news.layer.layer, {}, &AvailableLayer::layer);
      scheduler_->layer_available(view, *view.available.insert(later, news.layer));
      break;
    }
    case SchedulerNews::Kind::chunk_ended: {
      const auto layer =
          view.available.begin() + (&view.layer_of(view.in_flight.front().request) - view.available.data());
      layer->unended -= view.in_flight.front().elements;
      view.in_flight.pop_front();
      if (layer->unended == 0) view.available.erase(layer);
      if (view.available.empty()) active_.erase({view.job, view.id});
      break;
    }
    case SchedulerNews::Kind::job_left:
      if (scheduler_) scheduler_->job_left(view);
      std::erase(changed_, &view);
      queues_.erase(view.id);
      if (active_.erase({view.job, view.id}) != 0) decision_wanted_ = true;
      return;
  }
  changed_.push_back(&view);
  decision_wanted_ = true;
}

std::optional<DecisionRecord> SchedulerDriver::decide(Time now) {
  if (!std::exchange(decision_wanted_, false)) return std::nullopt;
  decision_ = {.at = now};
  std::erase_if(changed_, [](const ScheduledJob* job) { return job->available.empty(); });
  std::sort(changed_.begin(), changed_.end(), [](const ScheduledJob* a, const ScheduledJob* b) {
    return std::tie(a->job, a->id) < std::tie(b->job, b->id);
  });
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  scheduler_->decide(*this);
  changed_.clear();
  return decision_;
}

void SchedulerDriver::start_chunk(const ScheduledJob& job, const AvailableLayer& layer, uint64_t elements) {
  CollectiveQueue& queue = *queues_.at(job.id);
  AvailableLayer& started =
      queue.view().available.begin()[&job.layer_of(layer.request) - job.available.data()];
  elements = std::min(elements, started.unstarted);
  if (elements == 0) throw std::logic_error("the scheduler started a chunk of no elements");
  started.unstarted -= elements;
  queue.view().in_flight.push_back({started.request, elements});
  queue.start_chunk(decision_.at, started, elements, started.unstarted == 0);
  ++decision_.chunks_started;
}

void SchedulerDriver::set_priority(const ScheduledJob& job, uint32_t priority) {
  priority = std::min(priority, settings_.network.priority_levels.value_or(priority));
  if (job.priority == priority) return;
  if (!may_set_priorities_)
    throw std::logic_error("the scheduler set a priority; its entry must say uses_priorities");
  queues_.at(job.id)->change_priority(decision_.at, priority);
  ++decision_.priorities_changed;
}

double SchedulerDriver::idle_seconds(const ScheduledJob& job) {
  if (!scheduler_->uses_idle_time())
    throw std::logic_error("the scheduler read idle time; it must override uses_idle_time");
  return queues_.at(job.id)->host().idle_time().seconds();
}

}  // namespace trainyard
