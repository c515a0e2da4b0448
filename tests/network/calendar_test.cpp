#include "network/packet/calendar.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "network/packet/running_sums.hpp"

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
      calendar.turn_to(3, 3 * width);
      ASSERT_EQ(calendar.rest(), count);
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

TEST(Calendar, KeepsItsEventsAsItReachesFurther) {
  constexpr Window first = 1000;
  const std::vector<Window> ahead = {1, 63, 64, 500, 16'383, 16'384};
  Calendar calendar(width);
  calendar.turn_to(first, first * width);
  for (const Window windows : ahead) calendar.schedule((first + windows) * width + windows, 0, {});
  for (const Window windows : ahead) {
    ASSERT_EQ(calendar.next_window(), first + windows);
    calendar.turn_to(first + windows, (first + windows) * width);
    EXPECT_THAT(plain(calendar.take_rest_as_scheduled()), ElementsAre(Plain{windows, 0, 0}));
  }
}

TEST(Calendar, CopiesWantedEventsInOrderUnderTheirNewSteps) {
  constexpr Window far = 20'000;
  constexpr Window present = 10'000;
  Calendar calendar(width);
  std::vector<Plain> expected;
  const auto schedule_some = [&] {
    for (int count = 0; count < 50; ++count) {
      const auto offset = static_cast<Tick>(expected.size());
      for (const StepId step : {0, 1}) calendar.schedule(far * width + offset, step, {});
      expected.emplace_back(offset, 5, 0);
    }
  };
  schedule_some();
  for (const Tick offset : {30, 10}) calendar.schedule(present * width + offset, 1, {});
  calendar.turn_to(present, present * width);
  schedule_some();
  calendar.take_before(present * width + 20);

  Calendar copy(width);
  copy.turn_to(present, present * width);
  calendar.copy_to(copy, std::vector<StepId>{no_step, 5});
  ASSERT_EQ(copy.next_window(), present);
  copy.turn_to(present, present * width);
  EXPECT_THAT(plain(copy.take_rest_as_scheduled()), ElementsAre(Plain{30, 5, 0}));
  ASSERT_EQ(copy.next_window(), far);
  copy.turn_to(far, far * width);
  EXPECT_EQ(plain(copy.take_rest_as_scheduled()), expected);
  EXPECT_EQ(copy.next_window(), no_window);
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

}  // namespace
}  // namespace trainyard::packet
