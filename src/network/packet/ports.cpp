#include "network/packet/ports.hpp"

#include <utility>

namespace trainyard::packet {

void Ports::move_epoch(Time epoch, Tick shift) {
  for (const auto& [link, entry] : entries_) entry.port->rebase(epoch_, shift);
  epoch_ = epoch;
}

void Ports::inherit(std::span<const PortCounts> ports) {
  for (const PortCounts& port : ports)
    if (!entries_.contains(port.link) && !freed_.contains(port.link)) inherited_[port.link] = port;
}

void Ports::add_user(LinkId link) {
  Entry& entry = entries_[link];
  if (entry.users++ > 0) return;
  const auto inherited = inherited_.extract(link);
  const auto freed = freed_.extract(link);
  const PortCounts counts = freed       ? freed.mapped()
                            : inherited ? inherited.mapped()
                                        : PortCounts{.link = link};
  std::pmr::polymorphic_allocator<> allocator(parameters_.port_memory.get());
  entry.port = {allocator.new_object<Port>(parameters_, counts, epoch_), {allocator.resource()}};
  entry.counted = counts.packets;
}

void Ports::remove_user(LinkId link) {
  Entry& entry = entries_.at(link);
  if (--entry.users > 0) return;
  freed_[link] = entry.port->close(epoch_);
  entries_.erase(link);
}

void Ports::take_over(Ports& other, LinkId link) {
  if (auto entry = other.entries_.extract(link))
    entries_.insert(std::move(entry)).position->second.port->move_to(nullptr);
}

std::vector<PortCounts> Ports::take_freed() {
  std::vector<PortCounts> ports;
  for (const auto& [link, counts] : std::exchange(freed_, {})) ports.push_back(counts);
  return ports;
}

}  // namespace trainyard::packet
