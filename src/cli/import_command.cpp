#include <fmt/core.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/text.hpp"
#include "experiment/wording.hpp"
#include "import/import.hpp"
#include "results/output_file.hpp"

namespace trainyard {
namespace {

/// Whether writing `text` to `path` would destroy something else.
bool would_lose(const std::string& path, const std::string& text) {
  std::error_code is_no_file;
  const uintmax_t size = std::filesystem::file_size(path, is_no_file);
  if (is_no_file || size == 0) return false;
  return size != text.size() || InputFiles().read(path, {"--out"}, size) != text;
}

}  // namespace

void import_command(const ImportFlags& flags) {
  if (!(flags.clock_ghz >= 0.001 && flags.clock_ghz <= 1000))
    throw InputError({"--clock-ghz"}, "give a rate from 0.001 to 1000");
  std::error_code is_new;
  if (std::filesystem::equivalent(flags.file, flags.out, is_new))
    throw InputError({flags.out}, "this is the file to import; give --out another name");
  const ImportedModel model = import_model(flags.file, {.clock_ghz = flags.clock_ghz});
  const std::string profile = profile_csv(model.layers);
  if (!flags.force && would_lose(flags.out, profile))
    throw InputError({flags.out}, "this file exists; give --out another name, or add --force to replace it");
  write_atomically(flags.out, profile);

  const auto recipe = data_parallel_recipe(model.layers);
  fmt::print("Read {}.\nWrote {}: {}, {}, {} an iteration without communication.\n", model.origin,
             printable(flags.out), counted(model.layers.size(), "layer"),
             counted(recipe->facts().parameters, "element"),
             readable_seconds(recipe->ideal_time(1).seconds()));
}

}  // namespace trainyard
