#pragma once

#include <map>
#include <span>

#include "training/connection.hpp"
#include "training/program.hpp"

namespace trainyard {

/// The GPUs of one process. `begin` and `end` number them among those of all replicas.
struct ProcessGpus {
  RankId rank = 0;
  WorkerId worker = 0;
  uint64_t first_on_worker = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Groups of `size` GPUs that lie `stride` apart. So `stride` groups interleave in each block of GPUs.
struct GroupPattern {
  uint64_t stride = 1;
  uint64_t size = 1;

  uint64_t block() const { return stride * size; }
};

/// How often an iteration starts a collective, by the bytes of a GPU's buffer.
using SizeCounts = std::map<double, uint64_t>;

/// One kind of collective that all groups of a pattern run.
struct GroupCollective {
  GroupPattern groups;
  Operation operation = Operation::all_reduce;
  uint32_t gradient_layers = 0;  ///< As in a CommunicatorSpec.
  const SizeCounts* sizes = nullptr;
};

/// Makes the communicators that groups of GPUs need, given where the GPUs are. Lists of processes are in
/// order of their GPUs, from 0, and of their workers.
class Connector {
 public:
  explicit Connector(const CollectiveLibrary& library)
      : library_(library), cluster_(library.settings().cluster) {}

  /// Returns each process's connection.
  std::vector<Connection> connect(std::span<const ProcessGpus> processes, const GroupCollective& collective);

  /// Lets each GPU of `senders` send to the one with its number among `receivers`. Returns the connections of
  /// both.
  std::pair<std::vector<Connection>, std::vector<Connection>> connect_pairs(
      std::span<const ProcessGpus> senders, std::span<const ProcessGpus> receivers);

  std::vector<CommunicatorSpec> take_communicators() { return std::move(communicators_); }

 private:
  /// A process with some of a group's GPUs.
  struct Participant {
    Connection* connection = nullptr;
    Member member;
    uint32_t gpus = 0;
  };
  using Domain = std::span<const Participant>;

  void connect_block(std::span<const ProcessGpus> processes, std::span<Connection> connections,
                     uint64_t begin, const GroupCollective& collective);
  void join(std::span<const Participant> participants, uint64_t groups, const GroupCollective& collective);
  void join_domains(std::span<const Domain> domains, uint64_t groups, GroupShape shape,
                    const GroupCollective& collective);
  void add_member(const Participant& participant, Membership membership);
  Member member_of(const ProcessGpus& process, uint64_t begin, uint64_t end) const;

  CollectiveLibrary library_;
  const ClusterSettings& cluster_;
  std::vector<CommunicatorSpec> communicators_;
};

std::vector<CommunicatorTraffic> without_requests(std::vector<CommunicatorSpec> communicators);

/// Fills in the traffic of the communicators whose first member `connection` is.
void count_requests(const Connection& connection, const SizeCounts& sizes, Traffic kind, uint32_t burst,
                    std::vector<CommunicatorTraffic>& all);

}  // namespace trainyard
