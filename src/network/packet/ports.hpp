#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "network/packet/port.hpp"

namespace trainyard::packet {

/// The ports of the links that a network's communicators use. Each lives while it has a user.
class Ports {
 public:
  /// `parameters` must outlive it.
  explicit Ports(const Parameters& parameters) : parameters_(parameters) {}

  const Parameters& parameters() const { return parameters_; }

  /// The time of tick 0.
  Time epoch() const { return epoch_; }
  void move_epoch(Time epoch, Tick shift);

  Port& operator[](LinkId link) const { return *entries_.at(link).port; }

  /// Tells it what ports have done before. It ignores those that it knows.
  void inherit(std::span<const PortCounts> ports);

  void add_user(LinkId link);
  void remove_user(LinkId link);

  /// Moves the port of `link` here from `other`, with all its users, unless it is here.
  void take_over(Ports& other, LinkId link);

  /// Calls `visit(port, packets)` for each, with the packets that it has sent since the last call.
  template <class Visit>
  void count_traffic(Visit visit) {
    for (auto& [link, entry] : entries_)
      visit(*entry.port, entry.port->packets() - std::exchange(entry.counted, entry.port->packets()));
  }

  /// The final counts of the ports that have gone since the last call, by link.
  std::vector<PortCounts> take_freed();

 private:
  struct Deleter {
    void operator()(Port* port) const { std::pmr::polymorphic_allocator<>(memory).delete_object(port); }
    std::pmr::memory_resource* memory;
  };

  struct Entry {
    std::unique_ptr<Port, Deleter> port{nullptr, {}};
    uint32_t users = 0;
    uint64_t counted = 0;
  };

  const Parameters& parameters_;
  Time epoch_;
  std::unordered_map<LinkId, Entry> entries_;
  std::unordered_map<LinkId, PortCounts> inherited_;
  std::map<LinkId, PortCounts> freed_;
};

}  // namespace trainyard::packet
