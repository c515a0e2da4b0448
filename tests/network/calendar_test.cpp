#include "network/packet/calendar.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "core/errors.hpp"
#include "network/packet/running_sums.hpp"
#include "network/packet/step_numbers.hpp"

namespace trainyard::packet {
namespace {

using testing::ElementsAre;

constexpr Tick width = 1'180'000;

/// An event's offset, step and sequence number.
using Plain = std::tuple<Tick, StepId, uint32_t>;

std::vector<Plain> plain(std::span<const Event> events) {
  std::vector<Plain> all;
  for (const Event& event : events) all.emplace_back(event.offset(), event.step(), event.packet.sequence);
  return all;
}

TEST(Calendar, OrdersEachWorkersEventsAsAPlainSortDoes) {
  constexpr StepId steps = 300;
  constexpr WorkerId workers = 50;
  Lanes lanes;
  lanes.resize(steps);
  for (StepId step = 0; step < steps; ++step) lanes.put_at_worker(step, step % workers);
  const auto by_worker = [](const Plain& a, const Plain& b) {
    return std::get<1>(a) % workers < std::get<1>(b) % workers;
  };

  std::mt19937 random(1);
  for (const uint32_t count : {1, 8, 9, 31, 32, 700, 40'000})
    for (const Tick instants : {Tick{1}, Tick{7}, width}) {
      Calendar calendar(width);
      std::vector<Plain> expected;
      for (uint32_t added = 0; added < count; ++added) {
        const Tick offset = width - 1 - static_cast<Tick>(random() % instants) * (width / instants);
        const auto step = static_cast<StepId>(random() % steps);
        const auto sequence = static_cast<uint32_t>(random());
        calendar.schedule(3 * width + offset, step, {sequence});
        expected.emplace_back(offset, step, sequence);
      }
      std::sort(expected.begin(), expected.end());
      ASSERT_EQ(calendar.turn_to(3, 3 * width), count);
      std::vector<Plain> taken = plain(calendar.take_rest(lanes));
      std::stable_sort(expected.begin(), expected.end(), by_worker);
      std::stable_sort(taken.begin(), taken.end(), by_worker);
      EXPECT_TRUE(taken == expected) << count << " events at " << instants << " instants";
    }
}

TEST(Calendar, KeepsEachLaneInOrderWhileTheBusiestOneChanges) {
  constexpr StepId steps = 40;
  Lanes lanes;
  lanes.resize(steps);
  for (StepId step = 0; step < steps; ++step) lanes.put_at_worker(step, step);
  const auto by_step = [](const Plain& a, const Plain& b) { return std::get<1>(a) < std::get<1>(b); };

  std::mt19937 random(2);
  // The least width is 86 bytes at 100 Tbps.
  for (const Tick ticks : {Tick{7}, Partition::max_lookahead_ps}) {
    Calendar calendar(ticks);
    for (Window window = 1; window < 1200; ++window) {
      std::vector<Plain> expected;
      for (uint32_t added = 0; added < 400; ++added) {
        const auto step = static_cast<StepId>(added % 4 == 0 ? random() % steps : window / 300);
        const auto offset = static_cast<Tick>(random() % ticks);
        calendar.schedule(window * ticks + offset, step, {added});
        expected.emplace_back(offset, step, added);
      }
      calendar.turn_to(window, window * ticks);
      std::vector<Plain> taken = plain(calendar.take_rest(lanes));
      std::sort(expected.begin(), expected.end());
      std::stable_sort(expected.begin(), expected.end(), by_step);
      std::stable_sort(taken.begin(), taken.end(), by_step);
      ASSERT_TRUE(taken == expected) << "window " << window << " of " << ticks << " ticks";
    }
  }
}

TEST(Calendar, GivesTheEventsBeforeACommandFirst) {
  Calendar calendar(width);
  for (const Tick offset : {30, 10, 20}) calendar.schedule(width + offset, 0, {});
  calendar.turn_to(1, width);
  EXPECT_THAT(plain(calendar.take_before(width + 20)), ElementsAre(Plain{10, 0, 0}));
  EXPECT_THAT(plain(calendar.take_rest_as_scheduled()), ElementsAre(Plain{20, 0, 0}, Plain{30, 0, 0}));
}

TEST(Calendar, KeepsAnEventScheduledFromFarAheadOfALaterOne) {
  constexpr Window far = 100'000;
  Calendar calendar(width);
  calendar.schedule(far * width + 1, 0, {});
  calendar.turn_to(far - 1, (far - 1) * width);
  calendar.schedule(far * width + 2, 0, {});
  calendar.turn_to(far, far * width);
  EXPECT_THAT(plain(calendar.take_rest_as_scheduled()), ElementsAre(Plain{1, 0, 0}, Plain{2, 0, 0}));
}

TEST(Calendar, DropsUnwantedEventsNearAndFar) {
  Calendar calendar(width);
  for (const Window window : {1, 2, 100'000}) calendar.schedule(window * width, 7, {});
  calendar.schedule(2 * width, 8, {});
  calendar.drop_if([](StepId step) { return step == 7; });
  ASSERT_EQ(calendar.next_window(), 2);
  calendar.turn_to(2, 2 * width);
  EXPECT_THAT(plain(calendar.take_rest_as_scheduled()), ElementsAre(Plain{0, 8, 0}));
  EXPECT_EQ(calendar.next_window(), no_window);
}

TEST(RunningSums, AreThoseOfTheStandardLibrary) {
  std::mt19937 random(1);
  std::vector<uint32_t> counts(25 * sums_at_once);
  for (uint32_t& count : counts) count = random() % 100'000;
  std::vector<uint32_t> expected(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), expected.begin(), 0U);
  replace_by_sums_before(counts);
  EXPECT_EQ(counts, expected);
}

TEST(StepNumbers, ComeBackOnlyOnceRecycledAndThenJoinUp) {
  StepNumbers numbers;
  EXPECT_EQ(numbers.take(10), 0U);
  EXPECT_EQ(numbers.take(20), 10U);
  numbers.retire(10, 20);
  numbers.retire(0, 10);
  EXPECT_EQ(numbers.take(5), 30U);
  numbers.recycle();
  EXPECT_EQ(numbers.take(25), 0U);
  EXPECT_EQ(numbers.take(6), 35U);
  EXPECT_EQ(numbers.take(5), 25U);
}

TEST(StepNumbers, AreLimitedOnlyByThoseInUseAtOnce) {
  StepNumbers numbers;
  for (int start = 0; start < 100'000; ++start) {  // 10^8 numbers in all, above the limit of 2^26.
    numbers.retire(numbers.take(1000), 1000);
    if (numbers.worth_recycling()) numbers.recycle();
  }
  EXPECT_LT(numbers.end(), 20'000U);
  EXPECT_THROW(numbers.take((size_t{1} << 26) + 1), InputError);
}

}  // namespace
}  // namespace trainyard::packet
