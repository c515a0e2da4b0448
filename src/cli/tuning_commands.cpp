#include "cli/tuning_commands.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "cli/log.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"

namespace trainyard {

Experiment load_unswept(const ExperimentFlags& flags, InputFiles& files) {
  const Value document = flags.load(files);
  if (const Field sweep = Field(document)["sweep"]; sweep.given())
    log_warning(sweep.describe("this command takes the experiment as it is written, without its sweep"));
  return interpret(document.without("sweep"));
}

TaskPool watched_threads(uint32_t threads) {
  const auto bar = std::make_shared<std::optional<ProgressBar>>();
  return {threads, stop_requested(), [bar](const std::string& step, size_t done, size_t count) {
            if (done == 0)
              bar->emplace();
            else if (bar->has_value())
              (*bar)->show(static_cast<double>(done) / static_cast<double>(count), step);
          }};
}

void check_out_file(const std::string& path, std::string_view what, bool (*is_earlier)(std::string_view)) {
  namespace fs = std::filesystem;
  if (path.empty()) throw InputError({"--out"}, "the path is empty; name a file");
  std::error_code is_absent;
  if (const fs::path folder = fs::path(path).parent_path();
      !folder.empty() && !fs::is_directory(folder, is_absent))
    throw InputError(
        {path}, fmt::format("there is no folder '{}'; make it, or give --out another name", folder.string()));
  if (!fs::exists(path, is_absent)) return;
  if (fs::is_regular_file(path, is_absent)) {
    std::string start(std::min<uintmax_t>(fs::file_size(path, is_absent), 4096), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), static_cast<std::streamsize>(start.size()));
    if (start.empty() || is_earlier(start)) return;
  }
  throw InputError({path},
                   fmt::format("this exists, and is no {}; give --out another name, or remove it", what));
}

}  // namespace trainyard
