// A node's answers to what no sound client sends, without a network in between.

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "actors/nodes/folders.hpp"
#include "actors/nodes/session.hpp"
#include "core/stopwatch.hpp"
#include "engine/rig.hpp"
#include "nodes/samples.hpp"

namespace trainyard::nodes {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A node with two threads, and one client with an open run.
class NodeTest : public testing::Test {
 protected:
  NodeTest() { open(); }

  static void upload(Session& session) {
    session.answer({Upload{false, {{{"/input", "text"}}}}});
    session.answer({Upload{true, {{{"name", "seed: 1"}}}}});
  }

  void open() {
    upload(client);
    client.answer({OpenRun{}});
  }

  /// What the islands send until one of them fails or `job` finishes, or for `seconds`.
  std::vector<ReportBatch::Item> news_until_end_of(JobId job, double seconds = 60) {
    std::vector<ReportBatch::Item> items;
    const auto is_last = [job](const ReportBatch::Item& item) {
      const auto* report = std::get_if<Report>(&item);
      return std::holds_alternative<Failure>(item) ||
             (report != nullptr && std::ranges::count(report->departures, job, &Departure::job) > 0);
    };
    for (const Stopwatch waiting; waiting.seconds() < seconds && std::ranges::none_of(items, is_last);) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      for (const ReportBatch& news : client.take_news())
        items.insert(items.end(), news.items.begin(), news.items.end());
    }
    return items;
  }

  /// Jobs 0 and 1 begin in a rack each, and job 2 joins their islands.
  OrderBatch merging_run() const {
    const Orders first = sample_orders(*scenario);
    const Orders second = sample_orders(*scenario, 1, 2, 3);
    Orders joining = sample_orders(*scenario, 2, 1, 2);
    joining.island = first.island;
    joining.founds = false;
    joining.at = joining.launches[0].begin = Time::us(15);
    joining.adopts = {second.island};
    joining.grant = {Time::never()};
    OrderBatch commands{
        {first, second,
         Orders{.island = second.island, .at = joining.at, .round = 3, .hands_over_to = first.island},
         joining}};
    return from_bytes<OrderBatch>(to_bytes(commands)).value_or(OrderBatch());
  }

  void expect_refused(const char* why, const std::function<void(Orders&, Launch&)>& spoil) {
    Orders orders = sample_orders(*scenario);
    spoil(orders, orders.launches[0]);
    EXPECT_THAT([&] { client.obey({{orders}}); }, ThrowsMessage<MalformedMessage>(HasSubstr(why)));
  }

  std::shared_ptr<const Scenario> scenario = sample_scenario();
  std::filesystem::path scratch;
  NodeServices services = {
      .prepare = [this](const auto&, const auto&) { return scenario; },
      .run =
          [this](const UploadedRun& run, uint32_t threads, const auto& folder, const auto&) {
            scratch = folder;
            unpack({{"below/input", run.inputs->at("/input")}, {"threads", std::to_string(threads)}}, folder);
          }};
  std::shared_ptr<Node> node = std::make_shared<Node>(test_runtime(2), "build", 2, services);
  Session client{node};
};

TEST_F(NodeTest, RefusesLaunchesThatMakeNoSense) {
  expect_refused("job is unknown", [](Orders&, Launch& launch) { launch.job = launch.draws_as = 4; });
  expect_refused("cannot be launched", [](Orders&, Launch& launch) { launch.job = launch.draws_as = 3; });
  expect_refused("no iteration left", [](Orders&, Launch& launch) { launch.first_iteration = 3; });
  expect_refused("algorithm", [](Orders&, Launch& launch) { launch.algorithm = "other"; });
  expect_refused("worker is unknown", [](Orders&, Launch& launch) { launch.allocation[1].worker = 4; });
  expect_refused("out of order", [](Orders&, Launch& launch) { launch.allocation[1].worker = 0; });
  expect_refused("lacks those GPUs", [](Orders&, Launch& launch) { launch.allocation[1].first_gpu = 2; });
  expect_refused("number of GPUs", [](Orders&, Launch& launch) { launch.allocation[1].gpus = 2; });
  expect_refused("wrong number", [](Orders&, Launch& launch) { launch.first_communicator = UINT32_MAX; });
  expect_refused("link is unknown", [](Orders&, Launch& launch) { launch.ports = {{1000}}; });
  expect_refused("out of range", [](Orders& orders, Launch&) { orders.at = Time::s(1); });
}

TEST_F(NodeTest, RefusesOrdersThatMakeNoSense) {
  expect_refused("out of range", [](Orders& orders, Launch&) { orders.at = Time::ps(-1); });
  expect_refused("a grant changes", [](Orders& orders, Launch&) { orders.round = 0; });
  expect_refused("twice", [](Orders& orders, Launch&) { orders.adopts = {7, 7}; });
  expect_refused("twice", [](Orders& orders, Launch&) { orders.adopts = {orders.island}; });
  expect_refused("hands itself over", [](Orders& orders, Launch&) { orders.hands_over_to = 7; });
}

TEST_F(NodeTest, RefusesToMergeIslandsWithTheSameCommunicators) {
  OrderBatch commands = merging_run();
  std::get<Orders>(commands.items[1]).launches[0].first_communicator = 0;
  client.obey(commands);
  EXPECT_THAT(std::get<Failure>(news_until_end_of(2).back()).message, HasSubstr("make no sense"));
}

TEST_F(NodeTest, OutlivesOrdersThatAreDamagedButPassTheChecksum) {
  std::mt19937 random(1);
  for (const NetworkModel model : {NetworkModel::packet, NetworkModel::flow, NetworkModel::ideal}) {
    scenario = sample_scenario(model);
    int obeyed = 0;
    for (int trial = 0; trial < 400; ++trial) {
      std::string bytes = to_bytes(merging_run());
      char& damaged = bytes[random() % bytes.size()];
      damaged = static_cast<char>(damaged ^ 1 << random() % 8);
      open();
      try {
        client.obey(from_bytes<OrderBatch>(bytes).value_or(OrderBatch()));
        news_until_end_of(2, 0.003);
        ++obeyed;
      } catch (const MalformedMessage&) {
        continue;
      }
    }
    EXPECT_GT(obeyed, 100);
    open();
    client.obey(merging_run());
    EXPECT_TRUE(std::holds_alternative<Report>(news_until_end_of(2).back()));
  }
}

TEST_F(NodeTest, ADroppedIslandFallsSilentAndItsNameIsFree) {
  Scenario endless = *scenario;
  endless.jobs[0].iterations = Job::endless;
  scenario = std::make_shared<const Scenario>(endless);
  open();
  Orders orders = sample_orders(*scenario);
  orders.grant = {Time::never()};
  client.obey({{orders}});
  EXPECT_THAT(news_until_end_of(0, 0.01), testing::Each(testing::VariantWith<Heartbeat>(testing::_)));

  Orders again = sample_orders(*scenario, 1);
  again.island = orders.island;
  again.grant = orders.grant;
  client.obey({{Drop{{orders.island}}, again}});
  const std::vector<ReportBatch::Item> items = news_until_end_of(1);
  ASSERT_GE(items.size(), 2);
  EXPECT_TRUE(std::get<Report>(items.back()).ended) << "job 0 is not on the new island";
}

TEST_F(NodeTest, RefusesRequestsOutOfTurn) {
  Session other(node);
  EXPECT_THROW(other.obey({}), MalformedMessage);
  EXPECT_THROW(other.answer({OpenRun{}}), MalformedMessage);
  EXPECT_THROW(other.answer({RunPoint{}}), MalformedMessage);
  EXPECT_THROW(other.answer({Download{}}), MalformedMessage);
  EXPECT_THROW(other.answer({Upload{.is_experiment = true}}), MalformedMessage);
}

TEST_F(NodeTest, ASingleRunTakesTheFreeCoresOnceItHasAnIsland) {
  EXPECT_EQ(node->cores().free(), 2);
  client.obey({{sample_orders(*scenario)}});
  EXPECT_EQ(node->cores().free(), 0);
  client.drop_work();
  EXPECT_EQ(node->cores().free(), 2);
}

TEST_F(NodeTest, ASweepsRunGetsOnlyFreeCoresAndLeavesNothing) {
  client.answer({ClaimCore{}});
  Session other(node);
  upload(other);
  other.answer({ClaimCore{}});
  FileReceiver results;
  results.add(other.answer({RunPoint{2}}));
  EXPECT_EQ(results.take(), (Files{{"below/input", "text"}, {"threads", "1"}}));
  EXPECT_FALSE(std::filesystem::exists(scratch));
  EXPECT_EQ(node->cores().free(), 1);
}

TEST(Results, StayInTheirFolder) {
  const ScratchFolder folder;
  const std::string outside = folder.path() / "outside";
  for (const std::string& name : {outside, std::string("../outside"), std::string("a/../../outside")})
    EXPECT_THROW(unpack({{name, "text"}}, folder.path() / "results"), MalformedMessage);
  EXPECT_TRUE(folder.contents().empty());
}

// Nothing is bound or contacted here.
TEST(Addresses, OnlyLoopbackNeedsNoPermission) {
  EXPECT_EQ(parse_address("7400", "--listen"), (Address{"127.0.0.1", 7400}));
  EXPECT_EQ(parse_address("[::1]:7400", "--listen"), (Address{"::1", 7400}));
  for (const char* text :
       {"", "server", "server:65536", "server:-1", "::1:7400", "tcp://server:1", "server:1x"})
    EXPECT_THROW(parse_address(text, "--nodes"), InputError) << text;
  for (const char* host : {"127.0.0.1", "127.8.8.8", "::1", "localhost"})
    EXPECT_NO_THROW(listening_address({host}, false)) << host;
  for (const char* host : {"0.0.0.0", "::", "0"})
    EXPECT_THAT([&] { listening_address({host}, false); },
                ThrowsMessage<InputError>(HasSubstr("--insecure")));
  EXPECT_EQ(listening_address({"0.0.0.0", 1}, true), (Address{"0.0.0.0", 1}));
}

}  // namespace
}  // namespace trainyard::nodes
