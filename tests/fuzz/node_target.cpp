// Addresses, and what a client and a node send each other. No socket is opened and no name is looked up.

#include "actors/nodes/file_transfer.hpp"
#include "actors/nodes/order_check.hpp"
#include "actors/nodes/report_check.hpp"
#include "actors/nodes/router.hpp"
#include "fuzz/targets.hpp"
#include "nodes/samples.hpp"

namespace trainyard::fuzz {
namespace {

using namespace nodes;

/// An input's first byte. The rest is a message without its checksum.
enum class NodeInput : uint8_t { address, request, response, commands, news, kinds };

const Scenario& node_scenario() {
  static const std::shared_ptr<const Scenario> made = sample_scenario();
  return *made;
}

std::vector<std::string> node_seeds() {
  const auto seed = [](NodeInput kind, const std::string& bytes) { return static_cast<char>(kind) + bytes; };
  const FileBatch files{{{"a/b.csv", "text"}, {"c", ""}}};
  const Report progress{.island = island_id(1, 0), .progress = {{0, 1, {{Time(), Time::us(1), 1}}}}};
  return {
      seed(NodeInput::address, "[::1]:7400"),
      seed(NodeInput::address, "server:1"),
      seed(NodeInput::request, to_bytes(SessionRequest{Upload{false, files}})),
      seed(NodeInput::request, to_bytes(SessionRequest{OpenRun{}})),
      seed(NodeInput::response, to_bytes(SessionResponse{{Failure::Kind::run, "why"}, files})),
      seed(NodeInput::commands, to_bytes(OrderBatch{{sample_orders(node_scenario()), Credit{1}, Drop{{1}}}})),
      seed(NodeInput::news, to_bytes(ReportBatch{{Heartbeat{.jobs = {{}}}, progress, sample_report()}}))};
}

void take_address(const std::string& text) {
  const Address read = parse_address(text, "--nodes");
  require(parse_address(read.describe(), "--nodes") == read, read.describe() + " reads back");
}

void take(const SessionRequest& request) {
  if (const auto* upload = std::get_if<Upload>(&request.content)) FileReceiver().add(upload->files);
  if (const auto* open = std::get_if<OpenRun>(&request.content)) check_options(open->options);
}

void take(const SessionResponse& response) {
  FileReceiver().add(response.results);
}

/// A launch that is let through can be planned.
void take(const OrderBatch& commands) {
  for (const OrderBatch::Item& item : commands.items) {
    const auto* orders = std::get_if<Orders>(&item);
    if (orders == nullptr) continue;
    check_orders(*orders, node_scenario());
    for (const Launch& launch : orders->launches)
      if (!launch.algorithm.empty()) JobSetups(node_scenario(), {}).make(launch);
  }
}

void take(const ReportBatch& news) {
  ReportCheck check(node_scenario(), {.iterations = true});
  Router router({1, 1});
  check.note(sample_orders(node_scenario()));
  router.send(sample_orders(node_scenario()));
  for (const ReportBatch::Item& item : news.items) {
    if (const auto* heartbeat = std::get_if<Heartbeat>(&item)) check.check(*heartbeat);
    if (const auto* report = std::get_if<Report>(&item)) {
      check_effort(report->effort, node_scenario());
      if (router.is_news(0, *report)) check.check(*report);
    }
  }
}

template <class Message>
bool takes(std::string_view bytes) {
  const std::optional<Message> message = from_bytes<Message>(bytes);
  if (message) take(*message);
  return message.has_value();
}

bool accepts_message(std::string_view input) try {
  if (input.empty()) return false;
  const std::string_view rest = input.substr(1);
  switch (static_cast<NodeInput>(static_cast<uint8_t>(input[0]) % static_cast<uint8_t>(NodeInput::kinds))) {
    case NodeInput::request:
      return takes<SessionRequest>(rest);
    case NodeInput::response:
      return takes<SessionResponse>(rest);
    case NodeInput::commands:
      return takes<OrderBatch>(rest);
    case NodeInput::news:
      return takes<ReportBatch>(rest);
    default:
      take_address(std::string(rest));
      return true;
  }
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
