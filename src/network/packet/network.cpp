#include "network/packet/network.hpp"

#include <set>

#include "core/errors.hpp"
#include "network/packet/region.hpp"

namespace trainyard::packet {
namespace {

/// About 4 GiB of them.
constexpr size_t most_steps = size_t{1} << 26;

}  // namespace

Session& Network::add(CommunicatorId id, std::unique_ptr<Session> session) {
  open_steps_ += session->steps().size();
  Session& added = *(sessions_[id] = std::move(session));
  if (open_steps_ > most_steps)
    throw InputError({},
                     "the running jobs' routes are too many for the packet network; use network.model: flow");
  return added;
}

/// Also takes the session's inlets off their lists.
std::unique_ptr<Session> Network::remove(CommunicatorId id) {
  std::unique_ptr<Session> session = std::move(sessions_.at(id));
  sessions_.erase(id);
  open_steps_ -= session->steps().size();
  std::set<Region*> regions;
  for (const Inlet& inlet : session->inlets())
    if (inlet.listed_in() != nullptr) regions.insert(inlet.listed_in());
  for (Region* region : regions)
    std::erase_if(region->nearly_done,
                  [&](const Inlet* inlet) { return &inlet->session() == session.get(); });
  return session;
}

Session& Network::open(CommunicatorId id, const std::shared_ptr<const RoutedPlan>& plan) {
  for (const LinkId link : plan->links()) ports_.add_user(link);
  return add(id, (plan->trees.empty() ? make_streams : make_aggregation)(ports_, id, plan));
}

void Network::close(CommunicatorId id) {
  Session& session = *closed_.emplace_back(remove(id));
  closed_steps_ += session.steps().size();
  session.close();
  for (const LinkId link : session.plan().links()) {
    ports_[link].abandon(session);
    ports_.remove_user(link);
  }
}

void Network::forget_closed() {
  closed_.clear();
  closed_steps_ = 0;
}

Session& Network::take_over(Network& other, CommunicatorId id) {
  Session& session = add(id, other.remove(id));
  for (const LinkId link : session.plan().links()) ports_.take_over(other.ports_, link);
  return session;
}

Tick Network::move_epoch(Time epoch) {
  // After a longer gap everything remembered is in the past, and needs no larger shift.
  const Tick shift = ticks_of(std::min(epoch - ports_.epoch(), Time::ps(Tick{1} << 62)));
  ports_.move_epoch(epoch, shift);
  for (const auto& [id, session] : sessions_) session->rebase(shift);
  return shift;
}

}  // namespace trainyard::packet
