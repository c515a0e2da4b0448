#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <set>
#include <string>

#include "actors/sync/timeline.hpp"
#include "actors/sync/window_loop.hpp"

namespace trainyard {
namespace {

using testing::ElementsAre;

TEST(Timeline, OrdersByTimeThenKeyThenSerial) {
  Timeline<char> timeline;
  timeline.post({Time::us(2), 0, 0}, 'e');
  timeline.post({Time::us(1), 7, 2}, 'd');
  timeline.post({Time::us(1), 7, 1}, 'c');
  timeline.post({Time::us(1), 3, 9}, 'a');
  std::string order(1, timeline.pop());
  timeline.post({Time::us(1), 1, 0}, 'b');  // An answer at the same instant goes before later keys.
  while (timeline.next_time() != Time::never()) order += timeline.pop();
  EXPECT_EQ(order, "abcde");
  EXPECT_EQ(timeline.now(), Time::us(2));
}

TEST(Timeline, AgreesWithASortedSet) {
  std::mt19937_64 random(1);
  Timeline<uint64_t> timeline;
  std::set<std::tuple<Time, uint64_t, uint64_t>> expected;
  for (uint64_t serial = 0; serial < 20'000 || !expected.empty();) {
    if (serial < 20'000 && (expected.empty() || random() % 100 < 52)) {
      const Time at = timeline.now() + Time::ps(random() % 2 == 0 ? 0 : random() % 5);
      const uint64_t kind = random() % 3 * 31;
      const uint64_t key = kind << Stamp::kind_shift | random() % 4;
      timeline.post({at, key, serial}, serial);
      expected.emplace(at, key, serial++);
      continue;
    }
    const auto [at, key, least] = expected.extract(expected.begin()).value();
    ASSERT_EQ(timeline.next_time(), at);
    ASSERT_EQ(timeline.pop(), least);
  }
  EXPECT_EQ(timeline.next_time(), Time::never());
}

TEST(Timeline, RefusesAMessageFromThePast) {
  Timeline<int> timeline;
  timeline.close_until(Time::us(5));
  timeline.post({Time::us(5)}, 1);
  EXPECT_THROW(timeline.post({Time::us(5) - Time::ps(1)}, 2), CausalityError);
}

TEST(Timeline, RefusesToSkipAMessage) {
  Timeline<int> timeline;
  timeline.post({Time::us(1)}, 1);
  EXPECT_THROW(timeline.close_until(Time::us(2)), CausalityError);
}

/// A toy model with windows of 1 us. Control commands a shard with no delay; that shard reports `lag` later,
/// and control commands the next.
struct Relay {
  struct Leader final : ControlSide {
    explicit Leader(Relay& whole) : relay(whole) {}

    void collect(Turn ended) override {
      timeline.close_until(Time::us(ended.window + 1));
      for (const Time at : std::exchange(relay.reports[ended.side], {})) timeline.post({at}, 0);
    }
    uint64_t run(Window window) override {
      timeline.pop();
      if (relay.handled.size() < relay.laps)
        relay.runners[relay.handled.size() % relay.runners.size()].command = timeline.now();
      relay.handled.push_back(window);
      return 1;
    }
    Window next_window() override { return window_of(timeline.next_time()); }

    Relay& relay;
    Timeline<int> timeline;
  };

  struct Runner final : ShardSide {
    explicit Runner(Relay& whole) : relay(whole) {}

    void prepare(Turn /*turn*/) override {}
    TurnStatus run(Turn turn) override {
      if (command == Time::never()) return {.events = 1, .busiest = 1};
      if (relay.breaks) throw RunError("broken");
      const Time report = std::exchange(command, Time::never()) + relay.lag;
      relay.reports[turn.side].push_back(report);
      return {.control_next = std::max(window_of(report), turn.window + 1), .events = 3, .busiest = 3};
    }

    Relay& relay;
    Time command = Time::never();
  };

  static Window window_of(Time time) {
    return time == Time::never() ? no_window : static_cast<Window>(time.ticks() / 1'000'000);
  }

  LoopStatistics run(uint32_t threads) {
    std::vector<ShardSide*> sides(3);
    for (ShardSide*& side : sides) side = &runners.emplace_back(*this);
    Leader leader(*this);
    leader.timeline.post({Time::ns(500)}, 0);
    return run_windows(leader, sides, {threads, true});
  }

  Time lag = Time::us(1);
  size_t laps = 3;
  bool breaks = false;
  std::deque<Runner> runners;
  std::array<std::vector<Time>, 2> reports;
  std::vector<Window> handled;
};

class WindowLoopOnThreads : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Threads, WindowLoopOnThreads, testing::Values(1, 2, 3));

TEST_P(WindowLoopOnThreads, SkipsIdleTimeAndCountsTheCriticalPath) {
  Relay relay{.lag = Time::s(1)};
  const LoopStatistics statistics = relay.run(GetParam());
  EXPECT_THAT(relay.handled, ElementsAre(0, 1'000'000, 2'000'000, 3'000'000));
  EXPECT_EQ(statistics.windows, 4U);
  // Three windows of 1 + (3 + 1 + 1) events, and a last of 1 + (1 + 1 + 1).
  EXPECT_EQ(statistics.events, 22U);
  EXPECT_EQ(statistics.critical_events, 3U * (1 + 3) + (1 + 1));
}

TEST_P(WindowLoopOnThreads, RunsFeedbackAtExactlyOneLookahead) {
  Relay relay{.laps = 600};
  relay.run(GetParam());
  ASSERT_EQ(relay.handled.size(), 601U);
  EXPECT_EQ(relay.handled.back(), 600);
}

TEST_P(WindowLoopOnThreads, CatchesAReportFromThePast) {
  Relay relay{.lag = Time::ns(400)};
  EXPECT_THROW(relay.run(GetParam()), CausalityError);
}

TEST_P(WindowLoopOnThreads, PassesOnAShardsError) {
  Relay relay{.breaks = true};
  EXPECT_THROW(relay.run(GetParam()), RunError);
}

}  // namespace
}  // namespace trainyard
