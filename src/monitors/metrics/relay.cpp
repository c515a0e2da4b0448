#include "monitors/metrics/relay.hpp"

#include <fmt/core.h>

#include <fstream>

#include "results/output_file.hpp"

namespace trainyard {
namespace {

class RelaySink final : public MetricSink {
 public:
  explicit RelaySink(const std::filesystem::path& path) : file_(path) {}

  void write(std::span<const Sample> samples) override {
    file_.text().assign(reinterpret_cast<const char*>(samples.data()), samples.size_bytes());
    file_.flush();
  }

 private:
  OutputFile file_;
};

}  // namespace

std::shared_ptr<MetricSink> Relay::sink() const {
  return std::make_shared<RelaySink>(samples_);
}

void Relay::replay_samples(MetricWriter& writer) const {
  std::ifstream file(samples_, std::ios::binary);
  for (Sample sample; file.read(reinterpret_cast<char*>(&sample), sizeof sample);) writer.add(sample);
}

void Relay::save_summary(const NamedValues& summary) const {
  std::string text;
  for (const auto& [name, value] : summary) text += fmt::format("{} {}\n", value, name);
  write_file(summary_, text);
}

NamedValues Relay::summary() const {
  std::ifstream file(summary_);
  NamedValues summary;
  double value = 0;
  for (std::string name; std::getline(file >> value >> std::ws, name);) summary.emplace_back(name, value);
  return summary;
}

void Relay::remove() const {
  for (const std::filesystem::path& path : {log_, samples_, summary_}) std::filesystem::remove(path);
}

}  // namespace trainyard
