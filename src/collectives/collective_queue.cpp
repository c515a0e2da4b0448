#include "collectives/collective_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trainyard {

CollectiveQueue::CollectiveQueue(const Identity& identity, const OpenCommunicator& communicator,
                                 const Settings& settings, const Topology& topology, QueueHost& host)
    : settings_(settings),
      topology_(topology),
      host_(host),
      plan_(communicator.plan),
      index_(identity.index),
      uses_network_(!plan_->trees.empty() || !plan_->channels.empty()),
      scheduled_(identity.has_scheduler && communicator.gradient_layers > 0),
      records_chunks_(identity.records_chunks),
      compressor_(settings, identity.origin, identity.index),
      view_{.job = identity.job, .id = identity.id, .layers = communicator.gradient_layers},
      members_(plan_->members.size()),
      first_sender_(plan_->channels.empty() ? 0 : plan_->channels.front().from) {
  const std::vector<bool> receives = plan_->receivers();
  for (MemberId member = 0; member < members_.size(); ++member)
    members_[member].receives = uses_network_ ? receives[member] : plan_->is_barrier || member != 0;
  if (!scheduled_) return;
  for (const Member& member : plan_->members) view_.workers.push_back(member.worker);
  for (const LinkId named : plan_->links())
    for (const LinkId link : topology.bundle(named)) view_.links.push_back(link);
  std::ranges::sort(view_.links);
  view_.switches = plan_->switches(topology);
}

void CollectiveQueue::post(Time now, const Request& request) {
  MemberState& state = members_[request.member];
  if (request.elements == 0) {
    state.empty_tags.push(request.tag);
    return host_.set_timer(request.ready, QueueTimer::empty_request, view_.id, request.member);
  }
  const uint64_t number = state.requests.end();
  state.requests.push({.ready = request.ready, .tag = request.tag, .layer = request.layer});
  if (request.member == first_sender_) unstarted_elements_ += request.elements;
  if (scheduled_) return gather(number, request);
  if (number == chunks_.end()) add_chunk(Time(), number, request.layer, request.elements, true);
  if (!state.sending && !state.has_timer) advance(now, request.member);
}

/// A layer is available once it is ready on all members.
void CollectiveQueue::gather(uint64_t number, const Request& request) {
  if (number == gatherings_.end()) gatherings_.push({});
  Gathering& gathering = gatherings_[number];
  gathering.ready = std::max(gathering.ready, request.ready);
  if (++gathering.members < members_.size()) return;
  layers_.push({number, request.layer, request.elements, request.elements, request.elements});
  host_.set_timer(gathering.ready + settings_.collective.control_latency, QueueTimer::layer_available,
                  view_.id, 0);
  gatherings_.pop();
}

void CollectiveQueue::add_chunk(Time ready, uint64_t request, uint32_t layer, uint64_t elements, bool last) {
  Chunk chunk{.ready = ready,
              .request = request,
              .elements = elements,
              .raw_elements = elements,
              .layer = layer,
              .priority = view_.priority,
              .members_left = static_cast<uint32_t>(members_.size()),
              .last = last};
  const double chance = view_.layers == 0 ? 0 : compressor_.chance(chunk.priority);
  if (settings_.training.fast_forward && chance < 1) tally_.expect(elements, 1 - chance);
  if (chance > 0) {
    const uint64_t smaller = compressor_.size_after(elements);
    if (settings_.training.fast_forward) tally_.expect(smaller, chance);
    if (compressor_.draw(layer, last, chance)) {
      chunk.compressed = true;
      chunk.ready += compressor_.time_for(elements);
      chunk.elements = smaller;
    }
  }
  chunks_.push(chunk);
}

void CollectiveQueue::start_chunk(Time now, const AvailableLayer& layer, uint64_t elements, bool last) {
  add_chunk(now + settings_.collective.control_latency, layer.request, layer.layer, elements, last);
  host_.set_timer(chunks_[chunks_.end() - 1].ready, QueueTimer::chunk_ready, view_.id, 0);
}

void CollectiveQueue::change_priority(Time now, uint32_t priority) {
  view_.priority = priority;
  priorities_.push(priority);
  host_.set_timer(now + settings_.collective.control_latency, QueueTimer::priority, view_.id, 0);
}

void CollectiveQueue::ring(Time now, QueueTimer timer, MemberId member) {
  MemberState& state = members_[member];
  switch (timer) {
    case QueueTimer::data_arrives:
      ++state.arrived;
      return advance(now, member);
    case QueueTimer::chunk_ready:
      state.has_timer = false;
      if (!scheduled_) return advance(now, member);
      for (MemberId each = 0; each < members_.size(); ++each) advance(now, each);
      return;
    case QueueTimer::empty_request:
      host_.complete(plan_->members[member].rank, {now, now, Time(), state.empty_tags.front()});
      return state.empty_tags.pop();
    case QueueTimer::priority:
      host_.set_priority(view_.id, priorities_.front());
      return priorities_.pop();
    case QueueTimer::layer_available:
      host_.tell_scheduler({SchedulerNews::Kind::layer_available, this, layers_.front()});
      return layers_.pop();
    case QueueTimer::chunk_ended:
      return host_.tell_scheduler({SchedulerNews::Kind::chunk_ended, this});
  }
}

/// A chunk ends on a member once it has started there and its data has arrived, in either order.
void CollectiveQueue::advance(Time now, MemberId member) {
  const MemberState& state = members_[member];
  while ((state.sending || try_start(now, member)) && (!state.receives || state.arrived > state.ended))
    end_chunk(now, member);
}

bool CollectiveQueue::try_start(Time now, MemberId member) {
  MemberState& state = members_[member];
  if (state.ended == (scheduled_ ? chunks_.end() : state.requests.end())) return false;
  const Chunk& chunk = chunks_[state.ended];
  const Time ready = scheduled_ ? chunk.ready : state.requests[chunk.request].ready + chunk.ready;
  if (ready > now) {
    if (!scheduled_ && !std::exchange(state.has_timer, true))
      host_.set_timer(ready, QueueTimer::chunk_ready, view_.id, member);
    return false;
  }
  state.sending = true;
  state.last_start = now;
  if (member == first_sender_) unstarted_elements_ -= chunk.raw_elements;
  if (uses_network_) {
    if (state.ended == declared_) host_.declare(view_.id, chunks_[declared_++].elements);
    host_.start(view_.id, member);
  } else if (plan_->is_barrier) {
    if (++at_barrier_ % members_.size() == 0)
      for (MemberId each = 0; each < members_.size(); ++each)
        host_.set_timer(now, QueueTimer::data_arrives, view_.id, each);
  } else if (member == 0) {
    host_.set_timer(now, QueueTimer::data_arrives, view_.id, 1);
  }
  return true;
}

void CollectiveQueue::end_chunk(Time now, MemberId member) {
  MemberState& state = members_[member];
  Chunk& chunk = chunks_[state.ended++];
  state.sending = false;
  OpenRequest& request = state.requests[chunk.request];
  if (!std::exchange(request.started, true)) request.first_start = state.last_start;
  request.sending += now - state.last_start;
  request.ended = chunk.last;
  const bool last_member = --chunk.members_left == 0;
  if (records_chunks_)
    host_.chunk_ended({view_.job,
                       index_,
                       member,
                       nullptr,
                       chunk.layer,
                       chunk.priority,
                       chunk.elements,
                       chunk.compressed,
                       chunk.last,
                       last_member,
                       request.ready,
                       {state.last_start, now}});
  if (chunk.last)
    host_.complete(plan_->members[member].rank, {request.first_start, now, request.sending, request.tag});
  while (!state.requests.empty() && state.requests.front().ended) state.requests.pop();

  if (!last_member) return;
  tally_.add(chunk.elements);
  chunks_.pop();
  if (scheduled_)
    host_.set_timer(now + settings_.collective.control_latency, QueueTimer::chunk_ended, view_.id, 0);
}

// The first sender's card must put all of its packets on one link.
Time CollectiveQueue::earliest_end(Time now) const {
  if (!uses_network_) return now;
  const bool aggregates = !plan_->trees.empty();
  const LinkId link = aggregates ? plan_->trees[0].vertices[0].up : plan_->channels[0].route.hops[0].link;
  const Time wire = topology_.links()[link].bandwidth.time_for(settings_.network.mtu);
  const auto time_for = [&](uint64_t elements) {
    if (aggregates) return wire * (plan_->tree_packets(elements) - 1);
    return wire * (plan_->packets(plan_->channels[0], elements) - 1) * plan_->channels[0].rounds;
  };
  const MemberState& sender = members_[first_sender_];
  const Time free = sender.sending ? sender.last_start + time_for(chunks_[sender.ended].elements) : now;
  // Rounding down each compressed chunk can take up to half of its elements.
  const bool may_compress = view_.layers > 0 && compressor_.chance(UINT32_MAX) > 0;
  const uint64_t unstarted =
      may_compress ? std::min(compressor_.size_after(unstarted_elements_), unstarted_elements_) / 2
                   : unstarted_elements_;
  return std::max(free, now) + time_for(unstarted);
}

std::vector<std::string> CollectiveQueue::describe_waits() const {
  std::vector<std::string> lines;
  for (MemberId member = 0; member < members_.size(); ++member) {
    const MemberState& state = members_[member];
    if (state.requests.empty()) continue;
    const bool unavailable = !gatherings_.empty() && state.requests.first() >= gatherings_.first();
    const char* awaited = state.sending ? "data from the other workers"
                          : unavailable ? "the other workers' gradients"
                                        : "the collective scheduler";
    const Member& who = plan_->members[member];
    lines.push_back(fmt::format("rank {} on worker {} waits for {} (layer {})", who.rank, who.worker, awaited,
                                state.requests[state.requests.first()].layer));
  }
  return lines;
}

}  // namespace trainyard
