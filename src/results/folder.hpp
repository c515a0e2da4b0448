#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_files.hpp"

namespace trainyard {

/// The folder of one run's results.
class ResultFolder {
 public:
  /// Makes the folder, clears it of an earlier run's files and writes experiment.yaml. Without `force` it
  /// refuses earlier results, except an unfinished run of the same experiment. It never removes one of
  /// `inputs`, or a file that trainyard does not write.
  ResultFolder(std::string path, const std::string& experiment_yaml, bool force, const InputFiles& inputs);

  const std::string& path() const { return path_; }

  /// The path of the file called `name` in it.
  std::string file(std::string_view name) const;

 private:
  std::string path_;
};

/// The files in `folder` that a run has written.
std::vector<std::filesystem::path> earlier_results(const std::filesystem::path& folder);

/// Removes those `files` of `folder`, but for experiment.yaml, which may be the input that is being run.
void remove_results(const std::filesystem::path& folder, const std::vector<std::filesystem::path>& files);

InputError replaces_input(const std::filesystem::path& file);

}  // namespace trainyard
