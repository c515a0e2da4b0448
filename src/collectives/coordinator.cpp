#include "collectives/coordinator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/ring_buffer.hpp"

namespace trainyard {

struct Coordinator::Communicator {
  /// What the members are handed: a whole request, or a scheduler's piece of one.
  struct Chunk {
    Time compression_time;
    uint64_t request = 0;
    uint64_t elements = 0;  ///< As sent.
    uint32_t layer = 0;
    uint32_t priority = 0;
    uint32_t members_left = 0;
    bool compressed = false;
    bool last = false;  ///< Of its request.
  };

  struct OpenRequest {
    Time ready;
    Completion completion;
    uint32_t layer = 0;
    bool started = false;
    bool ended = false;
  };

  struct Seat {
    RingBuffer<OpenRequest> requests;  ///< Those with elements, numbered alike on all members.
    RingBuffer<Time> handed;           ///< When, by chunk; the oldest is the next to end.
    uint64_t released = 0;             ///< Chunks that are handed over, or will be after a delay.
    uint64_t arrived = 0;
    Time last_release;
    Time last_end;
    bool receives = true;
  };

  Compressor compressor;
  ScheduledJob view;
  std::shared_ptr<const RoutedPlan> plan;
  uint32_t index = 0;  ///< Within its job.
  bool scheduled = false;
  bool local = false;  ///< A send inside one worker.
  bool changed = false;
  std::vector<Seat> seats;
  RingBuffer<uint32_t> members_ready;  ///< By request, until it is available.
  RingBuffer<Chunk> chunks;
  uint64_t declared = 0;
  TrafficTally tally;
};

Coordinator::Coordinator(const Settings& settings, const Topology& topology,
                         std::unique_ptr<Scheduler> scheduler, CoordinatorOutbox& outbox)
    : settings_(settings),
      topology_(topology),
      scheduler_(std::move(scheduler)),
      outbox_(outbox),
      planned_packets_(topology.links().size()) {}

Coordinator::~Coordinator() = default;

void Coordinator::open_job(JobId job, DrawOrigin origin, std::span<const OpenCommunicator> communicators) {
  jobs_[job] = {static_cast<CommunicatorId>(communicators_.size()),
                static_cast<uint32_t>(communicators.size())};
  for (uint32_t index = 0; index < communicators.size(); ++index) {
    const RoutedPlan& plan = *communicators[index].plan;
    const auto id = static_cast<CommunicatorId>(communicators_.size());
    Communicator& opened = *communicators_.emplace_back(
        std::make_unique<Communicator>(Communicator{.compressor = {settings_, origin, index}}));
    opened.view = {.job = job, .id = id, .layers = communicators[index].gradient_layers};
    opened.plan = communicators[index].plan;
    opened.index = index;
    opened.scheduled = scheduler_ && opened.view.layers > 0;
    opened.local = plan.trees.empty() && plan.channels.empty();
    opened.seats.resize(plan.members.size());
    const std::vector<bool> receives = plan.receivers();
    for (MemberId member = 0; member < plan.members.size(); ++member)
      opened.seats[member].receives = opened.local ? member != 0 : receives[member];
    if (opened.scheduled) {
      for (const Member& member : plan.members) opened.view.workers.push_back(member.worker);
      opened.view.links = plan.links();
      opened.view.switches = plan.switches(topology_);
    }
    if (!opened.local) outbox_.open(id, opened.plan);
  }
}

uint64_t Coordinator::close_job(JobId job) {
  const OpenJob closed = std::move(jobs_.extract(job).mapped());
  uint64_t packets = 0;
  for (CommunicatorId id = closed.first; id < closed.first + closed.count; ++id) {
    const std::unique_ptr<Communicator> communicator = std::move(communicators_[id]);
    packets += communicator->tally.book(*communicator->plan, planned_packets_);
    if (!communicator->local) outbox_.close(id, *communicator->plan);
    if (!communicator->scheduled) continue;
    scheduler_->job_left(communicator->view);
    std::erase(changed_, &communicator->view);
    if (active_.erase({job, id}) != 0 && !std::exchange(decision_wanted_, true)) outbox_.want_decision();
  }
  return packets;
}

void Coordinator::request_ready(JobId job, const Request& request) {
  now_ = request.ready;
  Communicator& communicator = *communicators_[jobs_.at(job).first + request.communicator];
  if (request.elements == 0)
    return outbox_.complete(job, communicator.plan->members[request.member].rank,
                            {now_, now_, Time(), request.tag});

  Communicator::Seat& seat = communicator.seats[request.member];
  const uint64_t number = seat.requests.end();
  seat.requests.push({.ready = now_, .completion = {.tag = request.tag}, .layer = request.layer});
  if (!communicator.scheduled) {
    if (number == communicator.chunks.end())
      add_chunk(communicator, number, request.layer, request.elements, true);
    return release(communicator, request.member, now_);
  }
  if (number == communicator.members_ready.end()) communicator.members_ready.push(0);
  if (++communicator.members_ready[number] < communicator.seats.size()) return;
  communicator.members_ready.pop();
  after_latency({Reminder::Kind::layer_available,
                 communicator.view.id,
                 0,
                 {number, request.layer, request.elements, request.elements, request.elements}});
}

void Coordinator::add_chunk(Communicator& communicator, uint64_t request, uint32_t layer, uint64_t elements,
                            bool last) {
  Communicator::Chunk chunk{.request = request,
                            .elements = elements,
                            .layer = layer,
                            .priority = communicator.view.priority,
                            .members_left = static_cast<uint32_t>(communicator.seats.size()),
                            .last = last};
  Compressor& compressor = communicator.compressor;
  const double chance = communicator.view.layers == 0 ? 0 : compressor.chance(chunk.priority);
  if (settings_.training.fast_forward && chance < 1) communicator.tally.expect(elements, 1 - chance);
  if (chance > 0) {
    const uint64_t smaller = compressor.size_after(elements);
    if (settings_.training.fast_forward) communicator.tally.expect(smaller, chance);
    if (compressor.draw(layer, last, chance)) {
      chunk.compressed = true;
      chunk.compression_time = compressor.time_for(elements);
      chunk.elements = smaller;
    }
  }
  communicator.chunks.push(chunk);
}

/// Hands the member its next chunk once that is compressed, and never before an earlier one.
void Coordinator::release(Communicator& communicator, MemberId member, Time earliest) {
  Communicator::Seat& seat = communicator.seats[member];
  const bool none_held_back = seat.released == seat.handed.end();
  seat.last_release =
      std::max(seat.last_release, earliest + communicator.chunks[seat.released++].compression_time);
  if (seat.last_release == now_ && none_held_back) return hand_over(communicator, member);
  outbox_.remind(seat.last_release, {Reminder::Kind::hand_over, communicator.view.id, member});
}

void Coordinator::hand_over(Communicator& communicator, MemberId member) {
  Communicator::Seat& seat = communicator.seats[member];
  const uint64_t chunk = seat.handed.end();
  seat.handed.push(now_);
  if (!communicator.local) {
    if (chunk == communicator.declared)
      outbox_.declare(communicator.view.id, communicator.chunks[communicator.declared++].elements);
    outbox_.hand_over(communicator.view.id, member, communicator.plan->members[member].worker);
  }
  if (!seat.receives) ++seat.arrived;
  end_chunks(communicator, member);
  if (communicator.local && member == 0) data_arrived(now_, communicator.view.id, 1);
}

void Coordinator::data_arrived(Time now, CommunicatorId id, MemberId member) {
  if (!communicators_[id]) return;
  now_ = now;
  ++communicators_[id]->seats[member].arrived;
  end_chunks(*communicators_[id], member);
}

/// A chunk ends on a member once it has been handed over and its data is there.
void Coordinator::end_chunks(Communicator& communicator, MemberId member) {
  Communicator::Seat& seat = communicator.seats[member];
  while (!seat.handed.empty() && seat.handed.first() < seat.arrived) {
    Communicator::Chunk& chunk = communicator.chunks[seat.handed.first()];
    const Time start = std::max(seat.handed.front(), seat.last_end);
    seat.handed.pop();
    seat.last_end = now_;

    Communicator::OpenRequest& request = seat.requests[chunk.request];
    if (!std::exchange(request.started, true)) request.completion.first_start = start;
    request.completion.sending += now_ - start;
    request.completion.end = now_;
    request.ended = chunk.last;
    const bool last_member = --chunk.members_left == 0;
    outbox_.chunk_ended({communicator.view.job,
                         communicator.index,
                         member,
                         communicator.plan.get(),
                         chunk.layer,
                         chunk.priority,
                         chunk.elements,
                         chunk.compressed,
                         chunk.last,
                         last_member,
                         request.ready,
                         {start, now_}});
    if (chunk.last)
      outbox_.complete(communicator.view.job, communicator.plan->members[member].rank, request.completion);
    while (!seat.requests.empty() && seat.requests.front().ended) seat.requests.pop();

    if (!last_member) continue;
    communicator.tally.add(chunk.elements);
    communicator.chunks.pop();
    if (communicator.scheduled) after_latency({Reminder::Kind::chunk_ended, communicator.view.id});
  }
}

void Coordinator::after_latency(const Reminder& reminder) {
  const Time latency = settings_.collective.control_latency;
  latency == Time() ? remember(now_, reminder) : outbox_.remind(now_ + latency, reminder);
}

void Coordinator::remember(Time now, const Reminder& reminder) {
  if (!communicators_[reminder.communicator]) return;
  now_ = now;
  Communicator& communicator = *communicators_[reminder.communicator];
  ScheduledJob& view = communicator.view;
  switch (reminder.kind) {
    case Reminder::Kind::hand_over:
      return hand_over(communicator, reminder.argument);
    case Reminder::Kind::set_priority:
      return outbox_.set_priority(view.id, reminder.argument);
    case Reminder::Kind::layer_available: {
      if (view.available.empty()) active_[{view.job, view.id}] = &view;
      const auto later =
          std::find_if(view.available.begin(), view.available.end(),
                       [&](const AvailableLayer& other) { return other.layer > reminder.layer.layer; });
      scheduler_->layer_available(view, *view.available.insert(later, reminder.layer));
      return note_change(communicator);
    }
    case Reminder::Kind::chunk_ended: {
      const auto layer =
          view.available.begin() + (&view.layer_of(view.in_flight.front().request) - view.available.data());
      layer->unended -= view.in_flight.front().elements;
      view.in_flight.pop_front();
      if (layer->unended == 0) view.available.erase(layer);
      if (view.available.empty()) active_.erase({view.job, view.id});
      return note_change(communicator);
    }
  }
}

void Coordinator::note_change(Communicator& communicator) {
  if (!std::exchange(communicator.changed, true)) changed_.push_back(&communicator.view);
  if (!std::exchange(decision_wanted_, true)) outbox_.want_decision();
}

DecisionRecord Coordinator::decide(Time now) {
  now_ = now;
  decision_ = {.at = now};
  decision_wanted_ = false;
  for (const ScheduledJob* job : changed_) communicators_[job->id]->changed = false;
  std::erase_if(changed_, [](const ScheduledJob* job) { return job->available.empty(); });
  std::sort(changed_.begin(), changed_.end(), [](const ScheduledJob* a, const ScheduledJob* b) {
    return std::tie(a->job, a->id) < std::tie(b->job, b->id);
  });
  scheduler_->decide(*this);
  changed_.clear();
  return decision_;
}

void Coordinator::start_chunk(const ScheduledJob& job, const AvailableLayer& layer, uint64_t elements) {
  Communicator& communicator = *communicators_[job.id];
  AvailableLayer& started = communicator.view.available[&job.layer_of(layer.request) - job.available.data()];
  elements = std::min(elements, started.unstarted);
  if (elements == 0) throw std::logic_error("the scheduler started a chunk of no elements");
  started.unstarted -= elements;
  communicator.view.in_flight.push_back({started.request, elements});
  add_chunk(communicator, started.request, started.layer, elements, started.unstarted == 0);
  for (MemberId member = 0; member < communicator.seats.size(); ++member)
    release(communicator, member, now_ + settings_.collective.control_latency);
  ++decision_.chunks_started;
}

void Coordinator::set_priority(const ScheduledJob& job, uint32_t priority) {
  priority = std::min(priority, settings_.network.priority_levels.value_or(priority));
  if (std::exchange(communicators_[job.id]->view.priority, priority) == priority) return;
  after_latency({Reminder::Kind::set_priority, job.id, priority});
  ++decision_.priorities_changed;
}

void Coordinator::note_computing(JobId job, RankId rank, std::span<const Interval> stretches, Time now) {
  jobs_.at(job).idle.note_computing(rank, stretches, now);
}

double Coordinator::idle_seconds(const ScheduledJob& job) {
  if (!scheduler_->uses_idle_time())
    throw std::logic_error("the scheduler read idle time; it must override uses_idle_time");
  return jobs_.at(job.job).idle.total(now_).seconds();
}

void Coordinator::credit(JobId job, uint64_t skipped, uint64_t simulated) {
  const OpenJob& open = jobs_.at(job);
  for (uint32_t index = 0; index < open.count; ++index)
    communicators_[open.first + index]->tally.credit(skipped, simulated);
}

std::vector<std::string> Coordinator::describe_waits(JobId job) const {
  std::vector<std::string> lines;
  const OpenJob& open = jobs_.at(job);
  for (uint32_t index = 0; index < open.count; ++index) {
    const Communicator& communicator = *communicators_[open.first + index];
    for (MemberId member = 0; member < communicator.seats.size(); ++member) {
      const Communicator::Seat& seat = communicator.seats[member];
      if (seat.requests.empty()) continue;
      const bool unavailable =
          !communicator.members_ready.empty() && seat.requests.first() >= communicator.members_ready.first();
      const char* awaited = !seat.handed.empty() ? "data from the other workers"
                            : unavailable        ? "the other workers' gradients"
                                                 : "the collective scheduler";
      const Member& who = communicator.plan->members[member];
      lines.push_back(fmt::format("rank {} on worker {} waits for {} (layer {})", who.rank, who.worker,
                                  awaited, seat.requests[seat.requests.first()].layer));
    }
  }
  return lines;
}

}  // namespace trainyard
