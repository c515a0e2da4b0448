#include "lifecycle/link_groups.hpp"

#include <algorithm>
#include <numeric>

namespace trainyard {

// Union-find, in which the root of a group is its first job.
std::vector<std::vector<uint32_t>> link_groups(std::span<const std::span<const LinkId>> links) {
  std::vector<uint32_t> parents(links.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](uint32_t job) {
    while (parents[job] != job) job = parents[job] = parents[parents[job]];
    return job;
  };
  // By link, and empty between calls. A hash table would take ten times as long, at every departure.
  constexpr uint32_t nobody = UINT32_MAX;
  thread_local std::vector<uint32_t> first_users;
  for (const std::span<const LinkId> own : links)
    if (!own.empty() && first_users.size() <= own.back()) first_users.resize(own.back() + 1, nobody);
  for (uint32_t job = 0; job < links.size(); ++job)
    for (const LinkId link : links[job]) {
      first_users[link] = std::min(first_users[link], job);
      const uint32_t own = root_of(job);
      const uint32_t other = root_of(first_users[link]);
      parents[std::max(own, other)] = std::min(own, other);
    }
  for (const std::span<const LinkId> own : links)
    for (const LinkId link : own) first_users[link] = nobody;

  std::vector<std::vector<uint32_t>> groups;
  std::vector<uint32_t> group_of(links.size());
  for (uint32_t job = 0; job < links.size(); ++job) {
    if (parents[job] == job) {
      group_of[job] = groups.size();
      groups.emplace_back();
    }
    groups[group_of[root_of(job)]].push_back(job);
  }
  return groups;
}

}  // namespace trainyard
