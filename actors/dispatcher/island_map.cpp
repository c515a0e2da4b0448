#include "actors/dispatcher/island_map.hpp"

#include <algorithm>

namespace trainyard {

std::vector<IslandView*> IslandMap::islands_met_by(const JobSetup& setup) const {
  std::vector<IslandView*> met;
  if (setup.shares_scheduler && with_scheduler_ != nullptr) met.push_back(with_scheduler_);
  if (links_.empty()) return met;
  for (const LinkId link : setup.links)
    if (const LinkUse& use = links_[link]; use.jobs > 0 && std::ranges::find(met, use.island) == met.end())
      met.push_back(use.island);
  std::ranges::stable_sort(met, std::greater(), [](const IslandView* island) { return island->jobs.size(); });
  return met;
}

void IslandMap::add(JobId job, IslandView& island, const JobSetup* setup) {
  island.jobs.push_back(job);
  Placed& placed = jobs_[job] = {&island};
  if (setup == nullptr) return;
  if (setup->shares_scheduler) {
    with_scheduler_ = &island;
    return;
  }
  placed.links = setup->links;
  links_.resize(link_count_);
  for (const LinkId link : placed.links) links_[link] = {&island, links_[link].jobs + 1};
}

void IslandMap::remove(JobId job) {
  const Placed& placed = jobs_.at(job);
  std::erase(placed.island->jobs, job);
  for (const LinkId link : placed.links) --links_[link].jobs;
  jobs_.erase(job);
}

void IslandMap::move(JobId job, IslandView& to) {
  Placed& placed = jobs_.at(job);
  std::erase(placed.island->jobs, job);
  placed.island = &to;
  to.jobs.push_back(job);
  for (const LinkId link : placed.links) links_[link].island = &to;
}

uint64_t IslandMap::peak_islands(Time now) {
  for (; !changes_.empty() && changes_.begin()->first < now; changes_.erase(changes_.begin()))
    peak_islands_ = std::max(peak_islands_, islands_ += changes_.begin()->second);
  return peak_islands_;
}

}  // namespace trainyard
