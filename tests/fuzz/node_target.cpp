// Addresses, and what a client and a node send each other. No socket is opened and no name is looked up.

#include "actors/nodes/address.hpp"
#include "actors/nodes/command_check.hpp"
#include "actors/nodes/errand.hpp"
#include "actors/nodes/turns.hpp"
#include "experiment/experiment.hpp"
#include "fuzz/targets.hpp"

namespace trainyard::fuzz {
namespace {

using namespace nodes;

/// An input's first byte. The rest is a message without its checksum.
enum Kind : uint8_t { address, lease, order, report, results, files, errand, kinds };

/// Two racks of two workers, cut into two shards.
struct Cluster {
  Settings settings = read_settings("cluster: {racks: 2, workers_per_rack: 2}");
  std::shared_ptr<const Topology> topology = make_topology(settings);
  Partition partition{settings, *topology, 2};
};

const Cluster& cluster() {
  static const Cluster made;
  return made;
}

template <class Value>
std::string seed(Kind kind, const Value& value) {
  const std::string bytes = encode(value);
  return static_cast<char>(kind) + bytes.substr(0, bytes.size() - sizeof(uint32_t));
}

TurnOrder all_reduce(const char* algorithm) {
  const auto plan = std::make_shared<RoutedPlan>(route_plan(
      {Operation::all_reduce, {{0, 0}, {2, 1}}}, algorithm, 0, 0, cluster().settings, *cluster().topology));
  Bag bag;
  for (const Message& message : std::vector<Message>{
           msg::OpenPlan{{0}, plan}, msg::Enrol{{0, 0, 0}}, msg::Declare{{0}, 1}, msg::SetPriority{},
           msg::HandOver{{0, 0, 0}}, msg::Leave{{0, 0, 0}}, msg::ClosePlan{}})
    bag.letters.push_back({{Time(), bag.letters.size()}, message});
  return {.commands = {bag}, .parcels = {{1, 0, {{}}}}};
}

std::vector<std::string> node_seeds() {
  return {static_cast<char>(address) + std::string("[::1]:7400"),
          static_cast<char>(address) + std::string("server:1"),
          seed(lease, Lease{settings_yaml(cluster().settings), 2, 0, 1}),
          seed(order, all_reduce("switchml")),
          seed(order, all_reduce("ring")),
          seed(report, TurnReport{.reports = {{0, {{{}, msg::Arrived{}}}}}, .parcels = {{0, 1, {{}}}}}),
          seed(results, std::vector<ShardResult>(2)),
          seed(files, Files{{"a/b.csv", "text"}, {"c", ""}}),
          seed(errand, Errand{"name", "seed: 1"})};
}

void read_address(const std::string& text) {
  const Address read = parse_address(text, "--nodes");
  require(parse_address(read.describe(), "--nodes") == read, read.describe() + " reads back");
}

void check_order(TurnOrder turn) {
  CommandCheck check(cluster().settings, *cluster().topology, cluster().partition, 0);
  for (Bag& bag : turn.commands) check.check(0, bag.letters);
}

bool accepts_message(std::string_view input) try {
  if (input.empty()) return false;
  Encoder encoder;
  for (const char byte : input.substr(1)) encoder(byte);
  const std::string message = encoder.finish();
  const auto kind = static_cast<Kind>(static_cast<uint8_t>(input[0]) % kinds);
  if (kind == address) read_address(std::string(input.substr(1)));
  if (kind == lease) read_settings(decode<Lease>(message).settings);
  if (kind == order) check_order(decode<TurnOrder>(message));
  if (kind == report) decode<TurnReport>(message);
  if (kind == results) decode<std::vector<ShardResult>>(message);
  if (kind == files) decode<Files>(message);
  if (kind == errand) decode<Errand>(message);
  return true;
} catch (const InputError&) {
  return false;
} catch (const MalformedMessage&) {
  return false;
}

}  // namespace

Target node_target() {
  return {"node", node_seeds, accepts_message};
}

}  // namespace trainyard::fuzz
