// A node's answers to what no honest client sends, without a network in between.

#include "actors/nodes/node.hpp"

#include <gmock/gmock.h>

#include <future>
#include <random>

#include "actors/nodes/folders.hpp"
#include "actors/nodes/shard_process.hpp"
#include "actors/nodes/turns.hpp"
#include "experiment/experiment.hpp"

namespace trainyard::nodes {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A node with two threads, and one client that holds shard 0 of 2: rack 0, with workers 0 and 1.
class NodeTest : public testing::Test {
 protected:
  NodeTest() {
    settings.cluster.racks = 2;
    settings.cluster.workers_per_rack = 2;
    open();
  }

  void open() { client->answer(Question::open_shards, encode(Lease{settings_yaml(settings), 2, 0, 1})); }

  TurnReport take(const TurnOrder& order) {
    return decode<TurnReport>(client->answer(Question::take_turn, encode(order)));
  }

  /// An all-reduce of one packet between workers 0 and 1, all at time 0.
  TurnOrder all_reduce(const std::string& algorithm = "switchml") {
    plan = std::make_shared<RoutedPlan>(route_plan({Operation::all_reduce, {{0, 0}, {1, 1}}}, algorithm, 0, 0,
                                                   settings, *make_topology(settings)));
    Bag bag;
    for (const Message& message :
         std::vector<Message>{msg::OpenPlan{{0}, plan}, msg::Enrol{{0, 0, 0}}, msg::Enrol{{1, 0, 1}},
                              msg::Declare{{0}, 1}, msg::HandOver{{0, 0, 0}}, msg::HandOver{{1, 0, 1}}})
      bag.letters.push_back({{Time(), bag.letters.size()}, message});
    return {.horizon = no_window, .commands = {bag}};
  }

  void expect_refused(const TurnOrder& order, const char* why) {
    EXPECT_THAT([&] { take(order); }, ThrowsMessage<RunError>(HasSubstr(why)));
    EXPECT_EQ(node->welcome().free_threads, 2) << "the client's shards are dropped";
    open();
  }

  Settings settings;
  std::shared_ptr<RoutedPlan> plan;
  std::filesystem::path scratch;
  std::shared_ptr<Node> node = std::make_shared<Node>(
      "build", 2, [this](const Errand& errand, const auto& inputs, const auto& folder, const auto&) {
        scratch = folder;
        unpack({{"below/input", inputs->at("/input")}, {"threads", std::to_string(errand.threads)}}, folder);
      });
  std::shared_ptr<Conversation> client = node->converse();
};

TEST_F(NodeTest, GoesOnAloneUntilItHasAReport) {
  // A packet of 9000 bytes takes 0.72 us at 100 Gb/s and 1 us on each of two links. Windows are 1.72 us wide,
  // so the result enters its last link in window 1.
  const TurnReport report = take(all_reduce());
  EXPECT_EQ(report.window, 1);
  ASSERT_EQ(report.reports.size(), 1);
  ASSERT_EQ(report.reports[0].letters.size(), 2);
  EXPECT_EQ(report.reports[0].letters[0].stamp.at, Time::ns(3440));
}

TEST_F(NodeTest, StopsAtTheHorizon) {
  TurnOrder order = all_reduce();
  order.horizon = 1;
  const TurnReport report = take(order);
  EXPECT_EQ(report.window, 0);
  EXPECT_EQ(report.status.next, 1);
  EXPECT_TRUE(report.reports.empty());
}

TEST_F(NodeTest, RefusesEveryFlippedByteAndEveryCut) {
  const std::string bytes = encode(all_reduce());
  for (size_t place = 0; place < bytes.size(); ++place) {
    std::string flipped = bytes;
    flipped[place] ^= 0x10;
    EXPECT_THROW(decode<TurnOrder>(flipped), MalformedMessage);
    EXPECT_THROW(decode<TurnOrder>(bytes.substr(0, place)), MalformedMessage);
  }
  EXPECT_THROW(decode<std::vector<uint64_t>>(encode(size_t{1} << 61)), MalformedMessage);
  EXPECT_THROW(decode<std::vector<Bag>>(encode(size_t{1} << 61)), MalformedMessage);
}

TEST_F(NodeTest, RefusesCommandsThatMakeNoSense) {
  const auto with = [&](size_t place, const Message& message) {
    TurnOrder order = all_reduce();
    order.commands[0].letters[place].message = message;
    return order;
  };
  expect_refused(with(0, msg::SetPriority{}), "not open");
  expect_refused(with(1, msg::SetPriority{}), "too early");
  expect_refused(with(3, msg::SetPriority{}), "too early");
  expect_refused(with(1, msg::Enrol{{99, 0, 0}}), "not here");
  expect_refused(with(2, msg::Enrol{{0, 0, 0}}), "twice");
  expect_refused(with(1, msg::Leave{{0, 0, 0}}), "never came");
  expect_refused(with(5, msg::ClosePlan{{7}}), "not open");
  expect_refused(with(5, msg::Arrived{}), "no command");
  expect_refused(with(0, msg::OpenPlan{{1U << 31}, plan}), "out of order");
  EXPECT_EQ(take(all_reduce()).reports.size(), 1);
}

TEST_F(NodeTest, RefusesPlansThatMakeNoSense) {
  TurnOrder order = all_reduce();
  plan->trees[0].vertices[0].up = 1000;
  expect_refused(order, "unknown link");
  order = all_reduce();
  plan->trees[0].vertices[0].parent = 1;
  expect_refused(order, "wrong parent");
  order = all_reduce("ring");
  plan->channels[0].to = 2;
  expect_refused(order, "unknown end");
  order = all_reduce("ring");
  plan->channels[0].route.hops.clear();
  expect_refused(order, "no route");
}

TEST_F(NodeTest, RefusesPacketsAndWindowsThatMakeNoSense) {
  expect_refused({.parcels = {{1, 1}}}, "not here");
  expect_refused({.parcels = {{1, 0, {{5'000'000, 0, {0, 512}}}}}}, "unknown slot");
  expect_refused({.parcels = {{1, 0, {{5'000'000, 1U << 30}}}}}, "no open communicator");
  expect_refused({.window = -3}, "out of turn");
  expect_refused({.commands = {{1}}}, "not here");
}

TEST_F(NodeTest, OutlivesOrdersThatAreForgedWithTheRightChecksum) {
  const std::shared_ptr<Conversation> honest = client;
  std::mt19937 random(1);
  for (int trial = 0; trial < 16; ++trial) {
    client = node->converse();
    open();
    TurnOrder order = all_reduce(trial % 2 == 0 ? "switchml" : "ring");
    order.horizon = 1;
    take(order);
    // Packets for steps that exist, in states that no sender could have brought about.
    Parcel parcel{1, 0};
    for (int count = 0; count < 4; ++count)
      parcel.crossings.push_back({static_cast<packet::Tick>(4'000'000 + random() % 1000),
                                  static_cast<packet::StepId>(random() % 6),
                                  {static_cast<uint32_t>(random()), static_cast<uint16_t>(random() % 512)}});
    auto reply = std::async(std::launch::async, [&] {
      return take({.previous = 0, .window = 1, .horizon = 100, .parcels = {parcel}});
    });
    if (reply.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout) client->abandon();
  }
  client = honest;
  EXPECT_EQ(take(all_reduce()).reports.size(), 1);
  EXPECT_EQ(node->welcome().free_threads, 1);
}

TEST_F(NodeTest, RefusesLeasesAndQuestionsThatMakeNoSense) {
  const auto lease = [&](const Lease& terms) { client->answer(Question::open_shards, encode(terms)); };
  EXPECT_THROW(lease({settings_yaml(settings), 2, 2, 1}), MalformedMessage);
  EXPECT_THROW(lease({settings_yaml(settings), 4, 0, 3}), MalformedMessage);
  EXPECT_THROW(lease({"cluster: {racks: 0}", 1, 0, 1}), WorkRefused);
  EXPECT_THROW(take({}), MalformedMessage);
  EXPECT_THROW(client->answer(Question::run_errand, encode(Errand{})), MalformedMessage);
  EXPECT_THROW(client->answer(static_cast<Question>(200), {}), MalformedMessage);
}

TEST_F(NodeTest, AnErrandGetsOnlyFreeCoresAndLeavesNothing) {
  const std::shared_ptr<Conversation> other = node->converse();
  other->answer(Question::keep_files, encode(Files{{"/input", "text"}}));
  other->answer(Question::claim_core, {});
  EXPECT_EQ(node->welcome().free_threads, 0);
  EXPECT_EQ(decode<Files>(other->answer(Question::run_errand, encode(Errand{.threads = 2}))),
            (Files{{"below/input", "text"}, {"threads", "1"}}));
  EXPECT_FALSE(std::filesystem::exists(scratch));
  client.reset();
  EXPECT_EQ(node->welcome().free_threads, 2);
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

int main(int argc, char** argv) {
  trainyard::nodes::serve_shards_if_asked();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
