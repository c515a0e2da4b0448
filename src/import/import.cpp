#include "import/import.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "core/errors.hpp"
#include "experiment/limits.hpp"
#include "import/astra_sim.hpp"
#include "import/ddp_profile.hpp"

namespace trainyard {
namespace {

void check_size(const std::string& path, size_t size, size_t max_bytes) {
  if (size > max_bytes)
    throw InputError(
        {path}, fmt::format("it holds more than the limit of {} MiB; record fewer steps, and without stacks",
                            max_bytes >> 20));
}

/// The size of the file's content, or of as much as shows that it passes `max_bytes`. Nothing is kept, and
/// ISA-L inflates several times as fast as zlib, so a refusal is cheap.
size_t measured_size(const std::string& path, size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::vector<uint8_t> in(1 << 16);
  std::vector<uint8_t> out(1 << 20);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  size_t size = 0;
  do {
    if (state->block_state == ISAL_BLOCK_FINISH)
      isal_inflate_reset(state.get());  // Another member may follow.
    if (state->avail_in == 0) {
      state->next_in = in.data();
      state->avail_in = file.read(reinterpret_cast<char*>(in.data()), std::ssize(in)).gcount();
    }
    state->crc_flag = ISAL_GZIP;
    state->next_out = out.data();
    state->avail_out = out.size();
    if (isal_inflate(state.get()) != ISAL_DECOMP_OK) break;
    size += out.size() - state->avail_out;
  } while (size <= max_bytes && (file || state->avail_in > 0 || state->avail_out == 0));
  return std::max<size_t>(size, std::filesystem::file_size(path));
}

std::string read_decompressed(const std::string& path, size_t max_bytes) {
  const auto unreadable = [&] {
    return InputError(
        {path}, fmt::format("cannot read it: {}; check the path", std::generic_category().message(errno)));
  };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw unreadable();

  std::string bytes;
  if (std::filesystem::is_regular_file(path)) {  // A pipe can be read only once.
    const size_t size = measured_size(path, max_bytes);
    check_size(path, size, max_bytes);
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> block{};
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    check_size(path, bytes.size() + count, max_bytes);
    bytes.append(block.data(), count);
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw unreadable();
  if (status != Z_OK)
    throw InputError({path}, "its gzip data is damaged or cut short; copy or record it again");
  return bytes;
}

/// What is written must be a profile that can be read.
ImportedModel within_limits(ImportedModel model, const std::string& path) {
  if (model.layers.size() > limits::layers)
    throw InputError(
        {path}, fmt::format("it has more than the limit of {} layers; use larger buckets", limits::layers));
  for (const Layer& layer : model.layers)
    if (layer.elements > limits::elements ||
        std::max({layer.forward, layer.backward, layer.update}) > limits::layer_time)
      throw InputError({path},
                       "a layer passes the limit of 2^44 elements or of a day's compute; check the units");
  return model;
}

}  // namespace

ImportedModel import_model(const std::string& path, const ImportOptions& options) {
  const std::string bytes = read_decompressed(path, options.max_bytes);
  if (bytes.find('\0') != std::string::npos)
    throw InputError({path}, "it is not UTF-8 text; save it as UTF-8, or unpack it if it is an archive");
  const absl::string_view without_mark = absl::StripPrefix(bytes, "\xEF\xBB\xBF");
  const absl::string_view content = absl::StripLeadingAsciiWhitespace(without_mark);
  const std::string_view text(without_mark.data(), without_mark.size());
  const bool json = absl::StartsWith(content, "{") || absl::StartsWith(content, "[");
  return within_limits(json ? ddp_profile(read_pytorch_trace(text, path), path)
                            : read_astra_sim(text, path, options.clock_ghz),
                       path);
}

std::string profile_csv(const std::vector<Layer>& layers) {
  std::string table = "elements,forward_ps,backward_ps,update_ps\n";
  for (const Layer& layer : layers)
    table += fmt::format("{},{},{},{}\n", layer.elements, layer.forward.ticks(), layer.backward.ticks(),
                         layer.update.ticks());
  return table;
}

}  // namespace trainyard
