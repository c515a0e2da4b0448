#include "actors/nodes/folders.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

#include "actors/nodes/errors.hpp"
#include "results/output_file.hpp"

namespace trainyard::nodes {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string pattern = fs::temp_directory_path(error) / "trainyard-node-XXXXXX";
  if (error || mkdtemp(pattern.data()) == nullptr)
    throw NodeLost("it cannot make a scratch folder; start it with TMPDIR set to a folder that it may write");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Files ScratchFolder::contents() const {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_)) {
    if (!entry.is_regular_file()) continue;
    std::string& bytes = files[entry.path().lexically_relative(path_)];
    bytes.resize(entry.file_size());
    if (!std::ifstream(entry.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes)))
      throw NodeLost(fmt::format("it cannot read back '{}'", entry.path().string()));
  }
  return files;
}

void unpack(const Files& files, const fs::path& folder) {
  for (const auto& [name, bytes] : files) {
    const fs::path relative = fs::path(name).lexically_normal();
    expect(relative.is_relative() && relative.has_filename() && *relative.begin() != "..",
           "a result lies outside its folder");
    const fs::path path = folder / relative;
    make_folder(path.parent_path());
    write_file(path, bytes);
  }
}

}  // namespace trainyard::nodes
