#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

// What the page's scripts are given. For this folder's own sources.

namespace trainyard {

using PageData = nlohmann::json;

/// The bytes of a result file. Every fault, here and below, is an InputError that names the file.
std::string read_result(const std::filesystem::path& path);

/// Refuses one of another `format_version`.
PageData read_json_object(const std::filesystem::path& path, int format_version);

/// A table's header. `known` is one of its columns.
std::vector<std::string> read_header(const std::filesystem::path& path, const std::string& known);

/// The named columns of a table, each as a list. An empty cell among numbers is null.
PageData read_columns(const std::filesystem::path& path, const std::vector<std::string>& texts,
                      const std::vector<std::string>& numbers);

PageData run_data(const std::filesystem::path& folder);
PageData sweep_data(const std::filesystem::path& folder);

/// The spans of the .prof files in `folder`, in seconds, by actor and lane.
PageData timeline_data(const std::filesystem::path& folder);

}  // namespace trainyard
