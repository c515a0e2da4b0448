#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/time.hpp"
#include "experiment/field.hpp"
#include "experiment/transformer_settings.hpp"

// The `models` and `workload` sections as they are written; the workload folder turns them into jobs.

namespace trainyard {

struct LayerSettings {
  uint64_t elements = 0;
  Time forward;
  Time backward;
  Time update;
};

/// One of the user's own models, given in exactly one way.
struct ModelSettings {
  std::vector<LayerSettings> layers;
  std::optional<FilePath> profile;
  TransformerSettings transformer;
};

struct JobSettings {
  std::optional<std::string> name;
  std::optional<std::string> model;
  std::optional<uint32_t> gpus;
  std::optional<uint64_t> iterations;
  std::optional<Time> duration;
  Time submit;
  std::vector<WorkerId> workers;
  std::optional<std::string> algorithm;
  std::optional<std::string> group;
  bool background = false;
  std::optional<Time> time_limit;
  std::optional<Time> measured_iteration;
  LayoutSettings layout;
};

/// Values with the weights by which one of them is drawn.
template <class T>
using Mix = std::vector<std::pair<T, double>>;

enum class Law : uint8_t { uniform, log_uniform, exponential, lognormal, pareto };

/// A continuous distribution. Draws beyond `min` or `max` become these.
template <class T>
struct Distribution {
  Law distribution = Law::uniform;
  std::optional<T> min;
  std::optional<T> max;
  std::optional<T> mean;
  std::optional<T> median;
  std::optional<double> sigma;
  std::optional<double> alpha;
};

/// A generated job's length: from the distribution if there is one, else from the mix.
template <class T>
struct Drawn {
  Mix<T> mix;
  std::optional<Distribution<T>> distribution;
};

enum class Arrivals : uint8_t { fixed, poisson, uniform, lognormal };

struct GenerateSettings {
  uint64_t count = 0;
  Mix<std::string> models;
  Mix<uint32_t> gpus;
  std::optional<Drawn<uint64_t>> iterations;
  std::optional<Drawn<Time>> duration;
  Time interval;
  Arrivals arrivals = Arrivals::fixed;
  double burstiness = 1;
  std::optional<std::string> algorithm;
  std::optional<std::string> group;
  LayoutSettings layout;
};

/// How those of a trace's transformer jobs are split that have its model and size.
struct TraceLayoutSettings {
  std::optional<std::string> model;
  std::optional<uint32_t> min_gpus;
  std::optional<uint32_t> max_gpus;
  LayoutSettings layout;
};

struct TraceSettings {
  enum class Length : uint8_t { iterations, duration, fixed };

  FilePath path;
  std::optional<std::string> format;
  std::map<std::string, std::string> columns;
  std::optional<std::string> time_unit;
  std::map<std::string, std::vector<std::string>> filter;
  std::optional<Length> length;
  std::optional<std::string> default_model;
  std::map<std::string, std::string> model_map;
  std::optional<FilePath> calibrate_on;
  std::optional<uint64_t> max_jobs;
  double iterations_divisor = 1;
  double gpu_multiplier = 1;
  bool submit_all_at_start = false;
  std::optional<std::string> group;
  std::vector<TraceLayoutSettings> layouts;
  bool resample = false;
  std::optional<Time> resample_block;
};

struct WorkloadSettings {
  std::vector<JobSettings> jobs;
  std::vector<GenerateSettings> generate;  ///< Its streams.
  std::optional<TraceSettings> trace;
};

}  // namespace trainyard
