#include "shards/shard_set.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/errors.hpp"

namespace trainyard {
namespace {

constexpr size_t most_steps = size_t{1} << packet::Event::step_bits;

}  // namespace

std::vector<Shard*> ShardSet::shards() const {
  std::vector<Shard*> all;
  all.reserve(shards_.size());
  for (const auto& entry : shards_) all.push_back(entry.second.get());
  return all;
}

Shard& ShardSet::shard_at(uint32_t index, Window window) {
  std::unique_ptr<Shard>& shard = shards_[index];
  if (!shard) shard = std::make_unique<Shard>(setup_, index, window);
  return *shard;
}

uint32_t ShardSet::shard_of(LinkId link) const {
  return setup_.partition.shard_of_rack(setup_.topology.links()[link].rack);
}

void ShardSet::inherit(std::span<const PortCounts> ports) {
  for (const PortCounts& port : ports) {
    const auto shard = shards_.find(shard_of(port.link));
    const bool in_use = shard != shards_.end() && shard->second->wires().has_port(port.link);
    if (!in_use && !freed_.contains(port.link)) inherited_[port.link] = port;
  }
}

/// What the port of `link` has done before.
PortCounts ShardSet::take_counts(LinkId link) {
  const auto inherited = inherited_.extract(link);
  if (const auto freed = freed_.extract(link)) return freed.mapped();
  return inherited ? inherited.mapped() : PortCounts{.link = link};
}

packet::StepId ShardSet::take_steps(size_t count) {
  if (steps_ + count > most_steps)
    throw InputError({},
                     "the running jobs' routes are too many for the packet network; use network.model: flow");
  live_steps_ += count;
  return static_cast<packet::StepId>(std::exchange(steps_, steps_ + count));
}

void ShardSet::open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan, Window window) {
  Communicator opened{.plan = plan, .steps = packet::steps_needed(*plan)};
  if (steps_ + opened.steps > most_steps) rebuild(window);
  opened.first_step = take_steps(opened.steps);
  std::map<uint32_t, std::vector<LinkId>> links_by_shard;
  for (const LinkId link : plan->links()) links_by_shard[shard_of(link)].push_back(link);
  for (auto& [index, links] : links_by_shard) {
    Shard& shard = shard_at(index, window);
    packet::Wires& wires = shard.wires();
    for (const LinkId link : links) {
      if (!wires.has_port(link)) wires.open_port(take_counts(link));
      wires.use_port(link);
    }
    opened.parts.push_back({index, &shard, std::move(links), packet::make_session(wires, id, plan)});
    opened.parts.back().session->attach(wires, opened.first_step);
  }
  communicators_.emplace(id, std::move(opened));
  // Only after a merge can a communicator with a higher id be here already.
  if (communicators_.rbegin()->first != id) rebuild(window);
}

void ShardSet::close(CommunicatorId id, Window window) {
  const Communicator& closed = communicators_.at(id);
  for (const Part& part : closed.parts) {
    packet::Wires& wires = part.shard->wires();
    wires.close_steps(*part.session, closed.first_step, closed.steps);
    for (const LinkId link : part.links)
      if (const std::optional<PortCounts> counts = wires.release_port(link)) freed_[link] = *counts;
  }
  live_steps_ -= closed.steps;
  communicators_.erase(id);
  tidy(window);
}

/// Frees what the communicators that have gone leave unused.
void ShardSet::tidy(Window window) {
  std::erase_if(shards_, [this](const auto& entry) {
    if (entry.second->wires().has_sessions()) return false;
    entry.second->settle(account_);
    return true;
  });
  if (steps_ > 2 * live_steps_) rebuild(window);
}

void ShardSet::take_over(ShardSet& other, std::span<const CommunicatorId> ids, Window window) {
  if (ids.empty()) return;
  rebuild(window, &other, ids);
  other.tidy(window);
}

/// Gives the communicator the next steps, and moves its sessions and ports out of the source's shards.
void ShardSet::move_in(Communicator& communicator, Source& source, Window window) {
  const packet::StepId old_first = std::exchange(communicator.first_step, take_steps(communicator.steps));
  const auto renumbered = std::span(source.new_steps).subspan(old_first, communicator.steps);
  std::iota(renumbered.begin(), renumbered.end(), communicator.first_step);
  for (Part& part : communicator.parts) {
    packet::Wires& old = part.shard->wires();
    part.shard = &shard_at(part.index, window);
    packet::Wires& wires = part.shard->wires();
    for (const LinkId link : part.links) {
      if (!wires.has_port(link)) wires.open_port(old.port_counts(link));
      wires.use_port(link);
    }
    old.close_steps(*part.session, old_first, communicator.steps);
    part.session->attach(wires, communicator.first_step);
  }
}

/// Moves its communicators, and the `ids` of `giver`, into new shards, where their steps have no gaps.
void ShardSet::rebuild(Window window, ShardSet* giver, std::span<const CommunicatorId> ids) {
  const Shards old_shards = std::exchange(shards_, {});
  std::vector<Source> sources;
  sources.push_back({old_shards, std::vector(steps_, packet::no_step)});
  if (giver != nullptr) {
    sources.push_back({giver->shards_, std::vector(giver->steps_, packet::no_step)});
    for (const CommunicatorId id : ids) {
      giver->live_steps_ -= giver->communicators_.at(id).steps;
      communicators_.insert(giver->communicators_.extract(id));
    }
  }
  steps_ = live_steps_ = 0;
  for (auto& [id, communicator] : communicators_)
    move_in(communicator, sources[std::binary_search(ids.begin(), ids.end(), id) ? 1 : 0], window);
  for (const Source& source : sources)
    for (const auto& [index, old] : source.shards)
      if (const auto shard = shards_.find(index); shard != shards_.end())
        shard->second->wires().take_packets(old->wires(), source.new_steps);
  for (const auto& entry : old_shards) entry.second->settle(account_);
  if (giver == nullptr) return;
  // The giver's ports go only now that their queues have moved.
  for (const CommunicatorId id : ids)
    for (const Part& part : communicators_.at(id).parts)
      for (const LinkId link : part.links) giver->shards_.at(part.index)->wires().release_port(link);
}

void ShardSet::post(CommunicatorId id, Command command) {
  const Communicator& communicator = communicators_.at(id);
  const bool to_all = command.kind != Command::Kind::start;
  const uint32_t only =
      to_all ? 0 : setup_.partition.shard_of_worker(communicator.plan->members[command.value].worker);
  for (const Part& part : communicator.parts)
    if (to_all || part.index == only) {
      command.session = part.session.get();
      part.shard->add(command);
    }
}

void ShardSet::settle() {
  for (const auto& entry : shards_) entry.second->settle(account_);
  for (const auto& entry : std::exchange(freed_, {})) account_.freed_ports.push_back(entry.second);
}

}  // namespace trainyard
