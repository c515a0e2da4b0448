#include "core/input_files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace trainyard {
namespace {

InputError too_large(const std::string& path, const Place& named_at, size_t max_bytes) {
  return {named_at, fmt::format("'{}' is larger than the limit of {} MiB for such a file; split or trim it",
                                path, max_bytes >> 20)};
}

template <class Visit>
void for_each_block(const std::string& path, const Place& named_at, Visit visit) {
  std::ifstream in(path, std::ios::binary);
  std::array<char, 1 << 16> block{};
  while (in.read(block.data(), block.size()).gcount() > 0) visit(std::string_view(block.data(), in.gcount()));
  if (!in.eof())
    throw InputError(named_at, fmt::format("cannot read '{}': {}; check the path", path,
                                           std::generic_category().message(errno)));
}

/// Keeps nothing, so that a refusal costs no memory.
void check_lines(const std::string& path, const Place& named_at, size_t max_lines) {
  size_t lines = 0;
  for_each_block(path, named_at, [&](std::string_view block) {
    for (size_t at = block.find('\n'); at != std::string_view::npos; at = block.find('\n', at + 1)) ++lines;
    if (lines > max_lines)
      throw InputError(named_at, fmt::format("'{}' has more than the limit of {} lines; split or trim it",
                                             path, max_lines));
  });
}

std::string read_from_disk(const std::string& path, const Place& named_at, size_t max_bytes,
                           size_t max_lines) {
  std::string bytes;
  std::error_code has_no_size;
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    if (size > max_bytes) throw too_large(path, named_at, max_bytes);
    if (size > max_lines) check_lines(path, named_at, max_lines);
    bytes.reserve(size);
  }
  for_each_block(path, named_at, [&](std::string_view block) {
    if (bytes.size() + block.size() > max_bytes) throw too_large(path, named_at, max_bytes);
    bytes += block;
  });
  return bytes;
}

}  // namespace

const std::string& InputFiles::read(const std::string& path, const Place& named_at, size_t max_bytes,
                                    size_t max_lines) {
  if (const auto known = contents_.find(path); known != contents_.end()) {
    if (known->second.size() > max_bytes) throw too_large(path, named_at, max_bytes);
    return known->second;
  }
  if (sealed_) throw InputError(named_at, fmt::format("'{}' was not sent with the experiment", path));
  return contents_.emplace(path, read_from_disk(path, named_at, max_bytes, max_lines)).first->second;
}

}  // namespace trainyard
