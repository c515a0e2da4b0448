#include <fmt/core.h>

#include <algorithm>

#include "experiment/limits.hpp"
#include "experiment/quantities.hpp"
#include "experiment/sections/sections.hpp"
#include "experiment/wording.hpp"

namespace trainyard {
namespace {

/// One value, a list of equally likely ones, or a map from values to weights.
template <class T>
Type<Mix<T>> mix_of(const Type<T>& item) {
  const auto even = list_of(item, 1);
  const auto weighted = map_of("value", item, real(0, 1e12));
  Shape shape{Shape::Kind::either,
              item.shape.description + "; a list of them; or a map from them to weights"};
  shape.parts = {item.shape, even.shape, weighted.shape};
  const auto read = [even, weighted](const Field& field, Mix<T>& mix) {
    // Both forms go through a map, so that a mix draws the same jobs however it is written.
    std::map<T, double> weights;
    std::vector<T> values;
    field.value().is_map() ? weighted.read(field, weights) : even.read(field, values);
    for (const T& value : values) weights[value] += 1;
    std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
    if (weights.empty()) field.refuse("nothing could be drawn; give at least one weight above 0");
    mix.assign(weights.begin(), weights.end());
  };
  const auto write = [even, weighted](const Mix<T>& mix) {
    std::vector<T> values;
    for (const auto& entry : mix)
      if (entry.second == 1) values.push_back(entry.first);
    return values.size() == mix.size() ? even.write(values) : weighted.write({mix.begin(), mix.end()});
  };
  return {shape, read, write};
}

void check_parameters(const Field& field, Law law) {
  const std::vector<std::vector<std::string>> needs = {
      {"min", "max"}, {"min", "max"}, {"mean"}, {"median", "sigma"}, {"min", "alpha"}};
  const auto& needed = needs[static_cast<size_t>(law)];
  for (const std::string& key : needed)
    if (!field[key].given()) field.refuse(fmt::format("this distribution needs '{}'; add it", key));
  for (const char* key : {"mean", "median", "sigma", "alpha"})
    if (field[key].given() && std::find(needed.begin(), needed.end(), key) == needed.end())
      field[key].refuse("this distribution has no such parameter; remove it");
}

template <class T>
Type<Distribution<T>> distribution_of(const Type<T>& item) {
  using S = Distribution<T>;
  return Section<S>()
      .key("distribution", &S::distribution,
           choice<Law>({"uniform", "log_uniform", "exponential", "lognormal", "pareto"}),
           "The law of the draws.")
      .key("min", &S::min, item, "The least. `uniform`, `log_uniform` and `pareto` need it.")
      .key("max", &S::max, item, "The most. `uniform` and `log_uniform` need it.")
      .key("mean", &S::mean, item, "For `exponential`.")
      .key("median", &S::median, item, "For `lognormal`.")
      .key("sigma", &S::sigma, real(0, 10), "For `lognormal`: the standard deviation of the logarithm.")
      .key("alpha", &S::alpha, real(0.1, 100), "For `pareto`: the smaller, the heavier the tail.")
      .check([](const Field& field, S& law) {
        check_parameters(field, law.distribution);
        if (law.min && law.max && *law.max < *law.min) field["max"].refuse("this is below 'min'; swap them");
      })
      .type();
}

template <class T>
Type<Drawn<T>> drawn(const Type<T>& item) {
  const auto mix = mix_of(item);
  const auto law = distribution_of(item);
  Shape shape = mix.shape;
  shape.description =
      item.shape.description + "; a list of them; a map from them to weights; or a distribution";
  shape.parts.push_back(law.shape);
  const auto read = [mix, law](const Field& field, Drawn<T>& value) {
    // The keys of a mix are numbers, and those of a distribution are words.
    const auto& entries = field.value().entries();
    if (std::any_of(entries.begin(), entries.end(),
                    [](const Value::Entry& entry) { return entry.key >= "A"; }))
      law.read(field, value.distribution.emplace());
    else
      mix.read(field, value.mix);
  };
  return {shape, read, [mix, law](const Drawn<T>& value) {
            return value.distribution ? law.write(*value.distribution) : mix.write(value.mix);
          }};
}

void check_generate(const Field& field, GenerateSettings& generate) {
  if (generate.iterations.has_value() == generate.duration.has_value())
    field.refuse("give exactly one of 'iterations' and 'duration'");
  if (generate.iterations && generate.models.empty())
    field["iterations"].refuse("only jobs with a model have iterations; add 'models', or give a 'duration'");
  if (generate.interval * (generate.count - 1) > limits::time)
    field["interval"].refuse(fmt::format("the jobs would arrive over more than the limit of {}; shorten it",
                                         format_time(limits::time)));
}

Type<GenerateSettings> stream_type() {
  using S = GenerateSettings;
  return Section<S>()
      .key("count", &S::count, whole64(1, limits::jobs), "The number of jobs.")
      .required()
      .key("models", &S::models, mix_of(text()), "What each job's model is drawn from.")
      .otherwise("none: jobs only hold their GPUs")
      .key("gpus", &S::gpus, mix_of(whole32(1)), "What each job's size is drawn from.")
      .required()
      .key("iterations", &S::iterations, drawn(whole64(1, limits::iterations)),
           "What each job's count is drawn from.")
      .key("duration", &S::duration, drawn(time_span(Time::ps(1), limits::time)),
           "Instead of `iterations`: what each job's `duration` is drawn from.")
      .key("interval", &S::interval, time_span(Time(), limits::time),
           "The mean time between submissions. The first is at 0.")
      .key("arrivals", &S::arrivals, choice<Arrivals>({"fixed", "poisson", "uniform", "lognormal"}),
           "The gaps: all equal; exponential; from 0 to twice the mean; or in bursts.")
      .key("burstiness", &S::burstiness, real(0, 5),
           "For `lognormal` arrivals: the standard deviation of a gap's logarithm.")
      .key("algorithm", &S::algorithm, name_from("algorithms"), "These jobs' all-reduce.")
      .otherwise("as `collective.algorithm`")
      .key("group", &S::group, text(), "These jobs' label.")
      .include(&S::layout, layout_section())
      .check(check_generate)
      .type();
}

}  // namespace

Type<std::vector<GenerateSettings>> generate_type() {
  using Streams = std::vector<GenerateSettings>;
  const Type<GenerateSettings> one = stream_type();
  const Type<Streams> several = list_of(one, 1, limits::streams);
  Shape shape{Shape::Kind::either, "a map of keys, or a list of such maps"};
  shape.parts = {one.shape, several.shape};
  const auto read = [one, several](const Field& field, Streams& streams) {
    if (!field.given()) return;
    field.value().is_list() ? several.read(field, streams) : one.read(field, streams.emplace_back());
    uint64_t jobs = 0;
    for (const GenerateSettings& stream : streams) jobs += stream.count;
    if (jobs > limits::jobs)
      field.refuse(fmt::format("the streams together pass the limit of {}; lower their counts",
                               counted(limits::jobs, "job")));
  };
  return {shape, read, [one, several](const Streams& streams) {
            return streams.size() == 1 ? one.write(streams.front()) : several.write(streams);
          }};
}

}  // namespace trainyard
