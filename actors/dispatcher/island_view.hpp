#pragma once

#include <algorithm>
#include <vector>

#include "actors/protocol.hpp"

namespace trainyard {

/// What the dispatcher knows of an island, from the reports that it has read.
struct IslandView {
  /// None of its jobs finishes before this, unless orders change it.
  Time promise() const { return std::max(earliest_finish, next_event); }

  IslandId id = no_island;
  std::vector<JobId> jobs;
  bool known = false;        ///< An offshoot's reports can come before its parent's has been read.
  bool undisturbed = false;  ///< No orders will ever change it.
  bool handed_over = false;

  std::vector<Report> unread;      ///< Oldest first.
  uint32_t unanswered = 0;         ///< Orders whose complete report has not been read.
  uint32_t until_last_change = 0;  ///< Of those, up to and including the last that changes it.

  Time born;
  Time last_change;
  Time granted;
  Time earliest_finish;
  Time next_event;  ///< It makes no record before this, either.
  std::vector<std::string> waits;
};

}  // namespace trainyard
