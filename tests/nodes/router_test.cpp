// The router, stepped by hand.

#include "actors/nodes/router.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "actors/nodes/errors.hpp"

namespace trainyard::nodes {
namespace {

constexpr IslandId first = island_id(1, 0);
constexpr IslandId second = island_id(2, 0);
constexpr IslandId third = island_id(3, 0);
constexpr IslandId fourth = island_id(4, 0);
constexpr IslandId offshoot = island_id(2, 1);

std::string name_of(IslandId id) {
  return fmt::format("{}.{}", id >> 32, static_cast<uint32_t>(id));
}

/// Two nodes of one thread. The first island has done a second's work on node 0, and the second none on
/// node 1.
class RouterTest : public testing::Test {
 protected:
  explicit RouterTest(size_t longest_log = 100) : router({1, 1}, longest_log) {
    router.send(Orders{.island = first, .founds = true});
    router.send(Orders{.island = second, .founds = true});
    EXPECT_EQ(sent(0), "found 1.0; ");
    EXPECT_EQ(sent(1), "found 2.0; ");
    router.is_news(0, {.island = first, .effort = {.engine = {.work_seconds = 1}}});
  }

  std::string sent(size_t node) {
    std::string text;
    for (const OrderBatch::Item& item : router.take_commands(node).items) {
      if (const auto* orders = std::get_if<Orders>(&item)) {
        text += orders->founds                       ? "found "
                : orders->hands_over_to != no_island ? "give "
                : orders->adopts.empty()             ? "grant "
                                                     : "adopt ";
        text += name_of(orders->island) + "; ";
      } else if (const auto* drop = std::get_if<Drop>(&item)) {
        for (const IslandId founder : drop->founders) text += "drop " + name_of(founder) + "; ";
      } else {
        text += "credit " + name_of(std::get<Credit>(item).island) + "; ";
      }
    }
    return text;
  }

  void merge(IslandId donor, IslandId adopter) {
    router.send(Orders{.island = donor, .hands_over_to = adopter});
    router.send(Orders{.island = adopter, .adopts = {donor}});
  }

  Router router;
};

TEST(Router, PlacesIslandsByThreads) {
  Router router({1, 3});
  for (uint32_t launch = 1; launch <= 8; ++launch)
    router.send(Orders{.island = island_id(launch, 0), .founds = true});
  EXPECT_EQ(router.islands(0), 2);
  EXPECT_EQ(router.islands(1), 6);
}

TEST_F(RouterTest, MovesTheFamilyThatHasDoneLessEvenIfItAdopts) {
  merge(first, second);
  EXPECT_EQ(sent(1), "drop 2.0; ");
  EXPECT_EQ(sent(0), "found 2.0; give 1.0; adopt 2.0; ");
  EXPECT_EQ(router.replayed_islands(0), 1);
}

TEST_F(RouterTest, PassesOnEachReportOnce) {
  const Report early{.island = second, .now = Time::s(1)};
  const Report late{.island = second, .now = Time::s(2)};
  EXPECT_TRUE(router.is_news(1, early));
  merge(second, first);
  EXPECT_FALSE(router.is_news(1, late)) << "the old copy is dropped";
  EXPECT_FALSE(router.is_current(0, second));
  EXPECT_FALSE(router.is_news(0, early));
  EXPECT_TRUE(router.is_current(0, second));
  EXPECT_TRUE(router.is_news(0, late));
  router.note(1, Dropped{});
  EXPECT_THROW(router.is_news(1, late), MalformedMessage);
  EXPECT_THROW(router.note(1, Dropped{}), MalformedMessage);
}

TEST_F(RouterTest, NoticesAReplayThatGoesAnotherWay) {
  router.is_news(1, {.island = second, .now = Time::s(1)});
  merge(second, first);
  EXPECT_THROW(router.is_news(0, {.island = second, .now = Time::s(2)}), MalformedMessage);
}

TEST_F(RouterTest, HoldsOrdersBackUntilTheReplayHasMadeTheirOffshoot) {
  const Report split{.island = second, .offshoots = {{offshoot}}};
  router.is_news(1, split);
  merge(first, offshoot);
  EXPECT_EQ(sent(0), "found 2.0; ");
  router.is_news(0, split);
  EXPECT_EQ(sent(0), "give 1.0; adopt 2.1; ");
}

TEST_F(RouterTest, RepeatsOnlyTheCreditsThatWereGiven) {
  const Report full{.island = second, .awaits_credit = true};
  router.is_news(1, full);
  router.send(Credit{second});
  router.is_news(1, full);
  merge(second, first);
  sent(0);
  router.is_news(0, full);
  EXPECT_EQ(sent(0), "credit 2.0; ");
  router.is_news(0, full);
  EXPECT_EQ(sent(0), "");
  router.send(Credit{second});
  EXPECT_EQ(sent(0), "credit 2.0; ");
}

TEST_F(RouterTest, TellsAnIslandThatReturnsFromItsOldCopy) {
  router.send(Orders{.island = third, .founds = true});
  router.send(Orders{.island = fourth, .founds = true});
  router.is_news(1, {.island = fourth, .effort = {.engine = {.work_seconds = 2}}});
  merge(second, first);
  merge(first, fourth);
  EXPECT_EQ(sent(1), "found 4.0; drop 2.0; found 1.0; found 2.0; give 2.0; adopt 1.0; give 1.0; adopt 4.0; ");
  EXPECT_FALSE(router.is_news(1, {.island = second}));
  router.note(1, Dropped{});
  EXPECT_TRUE(router.is_news(1, {.island = second}));
}

TEST_F(RouterTest, FreesALogWhenItsFamilyHasEnded) {
  merge(second, first);
  router.is_news(0, {.island = second, .ended = true});
  EXPECT_EQ(router.logged_orders(), 4);
  router.is_news(0, {.island = first, .ended = true});
  EXPECT_EQ(router.logged_orders(), 0);
}

class ShortLogTest : public RouterTest {
 protected:
  ShortLogTest() : RouterTest(1) {}
};

TEST_F(ShortLogTest, AFamilyWithALongLogIsPinnedAndOthersComeToIt) {
  router.send(Orders{.island = second});
  router.send(Orders{.island = first});
  EXPECT_EQ(router.logged_orders(), 2) << "only one node has pinned families";
  merge(second, first);
  EXPECT_EQ(sent(1), "grant 2.0; found 1.0; grant 1.0; give 2.0; adopt 1.0; ");
  EXPECT_EQ(router.logged_orders(), 0);
}

}  // namespace
}  // namespace trainyard::nodes
