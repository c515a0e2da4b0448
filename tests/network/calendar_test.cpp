// The containers of the packet network, against the standard library's.

#include "network/packet/calendar.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "core/causality.hpp"
#include "network/packet/event_sort.hpp"
#include "network/packet/priority_queues.hpp"

namespace trainyard::packet {
namespace {

using Row = std::tuple<Tick, const Step*, uint32_t>;

Row row_of(const Event& event) {
  return {event.at, event.step, event.packet.sequence()};
}

/// Mostly near, and at times beyond the most buckets that a calendar has.
Tick draw_delay(std::mt19937_64& random, Tick width) {
  return static_cast<Tick>(random() % (static_cast<uint64_t>(width) << (random() % 20 == 0 ? 18 : 2)));
}

class CalendarTest : public testing::TestWithParam<Grid> {};
INSTANTIATE_TEST_SUITE_P(Grids, CalendarTest,
                         testing::Values(Grid{2, 1}, Grid{1000, 0}, Grid{2'900'000, 1'180'000},
                                         Grid{Grid::most_width, 5}));

TEST_P(CalendarTest, GivesEachEventOnceAndKeepsTheOrderOfEachLink) {
  std::mt19937_64 random(1);
  const Tick width = GetParam().width;
  BlockPool pool;
  Calendar calendar(pool, GetParam(), 0);
  // Each step stands for a link, whose packets are scheduled in order of time.
  std::vector<Step> steps(5);
  std::map<const Step*, std::deque<Row>> expected;
  Tick horizon = 0;
  uint32_t sequence = 0;
  for (int window = 0; window < 3000; ++window) {
    const Step* const step = &steps[random() % steps.size()];
    std::deque<Row>& link = expected[step];
    Tick at =
        std::max(horizon - 1, link.empty() ? 0 : std::get<0>(link.back()) + 1) + draw_delay(random, width);
    for (uint64_t count = random() % 80; count > 0;
         --count, at += 1 + draw_delay(random, width) % (width / 8 + 1)) {
      calendar.schedule(at, step, Packet(sequence));
      link.emplace_back(at, step, sequence++);
    }
    if (window % 500 == 499) {
      std::vector<Event> all;
      calendar.take_all(all);
      ASSERT_TRUE(calendar.empty());
      for (const Event& event : all) calendar.schedule(event.at, event.step, event.packet);
    }
    horizon += draw_delay(random, width);
    calendar.take_before(horizon, [&](Tick now, const Step& taken, Packet packet) {
      ASSERT_LT(now, horizon);
      ASSERT_EQ(row_of({now, &taken, packet}), expected[&taken].front());
      expected[&taken].pop_front();
    });
    for (const auto& [one, rows] : expected) {
      if (rows.empty()) continue;
      ASSERT_GE(std::get<0>(rows.front()), std::max(horizon, calendar.next_tick()));
    }
  }
  EXPECT_GT(sequence, 100'000U);
}

TEST_P(CalendarTest, RefusesAnEventInThePast) {
  BlockPool pool;
  const Step step{};
  Calendar calendar(pool, GetParam(), 10 * GetParam().width);
  EXPECT_THROW(calendar.schedule(8 * GetParam().width, &step, Packet(0)), CausalityError);
}

TEST(EventSort, AgreesWithTheStandardSort) {
  std::mt19937_64 random(2);
  std::vector<Step> steps(4);
  for (size_t index = 0; index < steps.size(); ++index) steps[index].order = 2 * (steps.size() - index);
  EventSorter sorter;
  for (size_t trial = 0; trial < 2000; ++trial) {
    const size_t count = trial % (trial % 2 == 0 ? 41 : 601);
    // From all at one instant to further apart than a key can tell.
    const Tick span = Tick{1} << random() % 40;
    std::vector<Event> events;
    for (uint32_t index = 0; index < count; ++index)
      events.push_back({-5 + static_cast<Tick>(random() % span), &steps[random() % steps.size()],
                        Packet(index * 7919 % 601)});
    std::vector<Row> expected;
    std::ranges::transform(events, std::back_inserter(expected), row_of);
    std::ranges::sort(expected, {}, [](const Row& row) {
      return std::tuple(std::get<0>(row), std::get<1>(row)->order, std::get<2>(row));
    });
    ASSERT_TRUE(std::ranges::equal(sorter.sorted(events, {-5, span}), expected, {}, row_of))
        << count << " events";
  }
}

TEST(PriorityQueues, GiveTheOldestOfTheMostUrgent) {
  std::mt19937_64 random(3);
  SpareMemory memory;
  PriorityQueues queues;
  const Step step{};
  std::multimap<uint16_t, uint32_t> expected;
  for (uint32_t sequence = 0; sequence < 50'000; ++sequence) {
    // It fills and empties in turn.
    if (expected.empty() || random() % 10 < (sequence / 1000 % 2 == 0 ? 7U : 2U)) {
      const auto priority = static_cast<uint16_t>(random() % 4);
      queues.push(&step, Packet(sequence).with_priority(priority), memory);
      expected.emplace(priority, sequence);
    } else {
      ASSERT_EQ(queues.pop(memory).packet.sequence(), expected.extract(expected.begin()).mapped());
    }
    ASSERT_EQ(queues.size(), expected.size());
  }
}

}  // namespace
}  // namespace trainyard::packet
