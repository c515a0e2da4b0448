#include "results/output_file.hpp"

#include <fmt/core.h>

#include <cerrno>

namespace trainyard {

OutputFile::OutputFile(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode == Mode::append ? "ae" : "we")) {
  if (!file_) throw cannot_write(path_);
  std::setvbuf(file_.get(), nullptr, _IONBF, 0);
}

void OutputFile::write(std::string_view text) {
  if (text.size() >= block) {
    flush();
    return write_now(text);
  }
  text_ += text;
  flush_if_large();
}

void OutputFile::write_now(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) throw cannot_write(path_);
}

void OutputFile::flush() {
  write_now(text_);
  text_.clear();
}

void OutputFile::close() {
  flush();
  if (std::fclose(file_.release()) != 0) throw cannot_write(path_);
}

bool OutputFile::was_empty() const {
  return std::ftell(file_.get()) == 0;
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.close();
}

void write_atomically(const std::filesystem::path& path, std::string_view text) {
  const std::string partial = path.string() + ".partial";
  try {
    write_file(partial, text);
    if (std::rename(partial.c_str(), path.c_str()) != 0) throw cannot_write(path);
  } catch (const RunError&) {
    std::remove(partial.c_str());
    throw;
  }
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    throw RunError(
        fmt::format("cannot make the folder '{}': {}; choose another", folder.string(), error.message()));
}

RunError cannot_write(const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  return RunError{
      fmt::format("cannot write '{}': {}; make room, or choose another folder", path.string(), reason)};
}

}  // namespace trainyard
