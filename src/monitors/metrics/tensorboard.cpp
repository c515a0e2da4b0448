#include <endian.h>
#include <fmt/core.h>
#include <isa-l/crc.h>
#include <unistd.h>

#include <bit>
#include <chrono>
#include <protozero/pbf_writer.hpp>

#include "core/host_name.hpp"
#include "monitors/metrics/file_sinks.hpp"
#include "results/output_file.hpp"

namespace trainyard {
namespace {

// Field numbers from TensorBoard's event.proto and summary.proto.
enum : protozero::pbf_tag_type {
  event_wall_time = 1,
  event_step = 2,
  event_file_version = 3,
  event_summary = 5
};
enum : protozero::pbf_tag_type { summary_value = 1 };
enum : protozero::pbf_tag_type { value_tag = 1, value_simple_value = 2 };

template <class Integer>
std::string bytes_of(Integer value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// `bytes` and their masked CRC-32C.
std::string checked(std::string bytes) {
  const uint32_t crc =
      ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size()), ~0U);
  return bytes += bytes_of(htole32(std::rotr(crc, 15) + 0xA282EAD8U));
}

std::string record_of(const std::string& event) {
  return checked(bytes_of(htole64(event.size()))) + checked(event);
}

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::filesystem::path unused_name(const std::filesystem::path& folder) {
  for (int counter = 0;; ++counter) {
    std::filesystem::path path =
        folder / fmt::format("events.out.tfevents.{:010}.{}.{}.{}", static_cast<int64_t>(unix_seconds()),
                             host_name(), getpid(), counter);
    if (!std::filesystem::exists(path)) return path;
  }
}

class TensorBoardSink final : public MetricSink {
 public:
  explicit TensorBoardSink(const std::filesystem::path& folder) : file_(unused_name(folder)) {
    // Without this version, readers take a step that goes back, as those of different jobs do, for a restart.
    std::string event;
    protozero::pbf_writer writer(event);
    writer.add_double(event_wall_time, unix_seconds());
    writer.add_string(event_file_version, "brain.Event:2");
    file_.text() = record_of(event);
    file_.flush();
  }

  void write(std::span<const Sample> samples) override {
    const double now = unix_seconds();
    for (const Sample& sample : samples) {
      const std::string prefix = sample.series_name() + "/";
      for (size_t metric = 0; metric < sample.names().size(); ++metric)
        file_.text() += tensorboard_scalar(now, sample.step, prefix + std::string(sample.names()[metric]),
                                           sample.values[metric]);
      file_.flush_if_large();
    }
    file_.flush();
  }

 private:
  OutputFile file_;
};

}  // namespace

std::string tensorboard_scalar(double wall_time, uint64_t step, std::string_view tag, double value) {
  std::string event;
  {
    protozero::pbf_writer writer(event);
    writer.add_double(event_wall_time, wall_time);
    writer.add_uint64(event_step, step);
    protozero::pbf_writer summary(writer, event_summary);
    protozero::pbf_writer scalar(summary, summary_value);
    scalar.add_string(value_tag, tag.data(), tag.size());
    scalar.add_float(value_simple_value, static_cast<float>(value));
  }
  return record_of(event);
}

std::shared_ptr<MetricSink> tensorboard_sink(const std::filesystem::path& folder) {
  make_folder(folder);
  return std::make_shared<TensorBoardSink>(folder);
}

}  // namespace trainyard
