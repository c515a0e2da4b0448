#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/errors.hpp"

// Every failure here is a RunError that names the path.

namespace trainyard {

class OutputFile {
 public:
  enum class Mode : uint8_t { overwrite, append };

  explicit OutputFile(std::filesystem::path path, Mode mode = Mode::overwrite);

  void write(std::string_view text);

  /// What is still to be written, for formatting in place. Call `flush_if_large` now and then.
  std::string& text() { return text_; }

  void flush();
  void flush_if_large() {
    if (text_.size() >= block) flush();
  }

  /// Only once this has returned is everything written.
  void close();

  bool was_empty() const;
  int descriptor() const { return fileno(file_.get()); }

 private:
  static constexpr size_t block = size_t{1} << 16;

  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void write_now(std::string_view text);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Closer> file_;
  std::string text_;
};

void write_file(const std::filesystem::path& path, std::string_view text);

/// Writes a file that appears whole or not at all.
void write_atomically(const std::filesystem::path& path, std::string_view text);

/// Makes `folder` and its parents.
void make_folder(const std::filesystem::path& folder);

/// The error for a write that has just set `errno`.
RunError cannot_write(const std::filesystem::path& path);

}  // namespace trainyard
