#include "sweep/point_store.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "sweep/json_files.hpp"

namespace trainyard {

namespace fs = std::filesystem;

std::string_view status_name(RunStatus status) {
  constexpr std::array<std::string_view, 4> names = {"completed", "failed", "skipped", "missing"};
  return names[static_cast<size_t>(status)];
}

PointStore::PointStore(const fs::path& sweep_folder, const SweepPlan& plan, std::string build, bool any_build)
    : points_(sweep_folder / "points"), plan_(plan), build_(std::move(build)), any_build_(any_build) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(points_, absent)) {
    const std::string name = entry.path().filename();
    if (name.ends_with("-" + build_)) continue;
    const fs::file_time_type written = fs::last_write_time(entry.path() / "summary.json", absent);
    if (absent) continue;
    auto& latest = other_builds_.try_emplace(name.substr(0, name.find('-')), written, name).first->second;
    latest = std::max(latest, std::pair(written, name));
  }
}

std::optional<std::string> PointStore::folder_of_other_build(uint64_t run) const {
  const PlannedRun& planned = plan_.runs[run];
  for (const RunId& id : {planned.id, planned.former_id.value_or(planned.id)})
    if (const auto found = other_builds_.find(id.text()); found != other_builds_.end())
      return found->second.second;
  return std::nullopt;
}

StoredRun PointStore::find(uint64_t run) const {
  if (const auto skipped = plan_.skipped.find(run); skipped != plan_.skipped.end())
    return {.status = RunStatus::skipped, .error = skipped->second};
  std::vector<fs::path> folders = {points_ / folder_name(run)};
  if (const auto other = any_build_ ? folder_of_other_build(run) : std::nullopt)
    folders.push_back(points_ / *other);
  for (const fs::path& folder : folders)
    if (std::optional<FigureRow> figures = read_figures(folder, plan_.columns))
      return {RunStatus::completed, folder, std::move(*figures)};

  const std::ifstream note(folders.front() / error_file);
  if (!note) return {};
  std::ostringstream text;
  text << note.rdbuf();
  std::string error = text.str();
  if (error.ends_with('\n')) error.pop_back();
  return {RunStatus::failed, folders.front(), {}, std::move(error)};
}

}  // namespace trainyard
