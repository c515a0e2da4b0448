#include "shards/thread_team.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "scripted_island.hpp"

namespace trainyard {
namespace {

/// Keeps its tasks until the test runs them.
struct SlowBudget final : ThreadBudget {
  uint32_t idle() const override { return 8; }
  void run_last(std::function<void()> work) override { tasks.push_back(std::move(work)); }

  std::vector<std::function<void()>> tasks;
};

/// Each member reports the window's number in a decimal digit of its own. Member 2 fails in window 9.
WindowReport sign(const Window& window, uint32_t member, uint32_t /*members*/) {
  if (window.number == 9 && member == 2) throw std::domain_error("broken");
  uint64_t digit = window.number;
  for (uint32_t place = 0; place < member; ++place) digit *= 10;
  return {.events = digit};
}

void gather(ThreadTeam& team, uint32_t members) {
  for (team.recruit(members); team.members() < members; team.recruit(members)) std::this_thread::yield();
}

TEST(ThreadTeam, GivesEveryMemberEachWindowAndPassesOnErrors) {
  CountedBudget budget;
  budget.size = 3;
  ThreadTeam team(budget, sign, [](double) {});
  for (int stint = 0; stint < 20; ++stint) {
    gather(team, 4);
    EXPECT_EQ(team.run({1}, 4).events, 1111U);
    EXPECT_EQ(team.run({2}, 2).events, 22U);
    EXPECT_THROW(team.run({9}, 3), std::domain_error);
    EXPECT_EQ(team.run({3}, 4).events, 3333U);
    team.dismiss();
    EXPECT_EQ(team.members(), 1U);
  }
  budget.finish();
  EXPECT_EQ(budget.idle(), 3U);
}

TEST(ThreadTeam, NeitherWaitsForATaskNorAsksTwice) {
  SlowBudget budget;
  {
    ThreadTeam team(budget, sign, [](double) {});
    for (int stint = 0; stint < 3; ++stint) {
      team.recruit(3);
      EXPECT_EQ(team.run({5}, team.members()).events, 5U);
      team.dismiss();
    }
  }
  ASSERT_EQ(budget.tasks.size(), 2U);
  // They return at once, though the team has gone.
  for (const auto& task : budget.tasks) task();
}

}  // namespace
}  // namespace trainyard
