#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/draws.hpp"
#include "experiment/limits.hpp"
#include "experiment/wording.hpp"
#include "workload/sources.hpp"

namespace trainyard {
namespace {

/// What a job draws. Each has its own counter in each stream, so a change to one leaves the others' draws as
/// they were.
enum Aspect : uint64_t { model_aspect, gpus_aspect, length_aspect, gap_aspect };

/// Draws positions in a mix, by their weights.
class Picker {
 public:
  template <class T>
  explicit Picker(const Mix<T>& mix) {
    double total = 0;
    for (const auto& entry : mix) sums_.push_back(total += entry.second);
  }

  size_t pick(double uniform) const {
    return std::upper_bound(sums_.begin(), sums_.end() - 1, uniform * sums_.back()) - sums_.begin();
  }

 private:
  std::vector<double> sums_;
};

double as_real(uint64_t count) {
  return static_cast<double>(count);
}
double as_real(Time time) {
  return time.in_ps();
}

/// A draw in iterations or picoseconds, from 1 to `limit`.
template <class T>
double draw_from(const Distribution<T>& law, T limit, const Draws& draws, const Draws::Counter& counter) {
  const double least = law.min ? as_real(*law.min) : 1;
  const double most = as_real(law.max.value_or(limit));
  const double uniform = draws.uniform(counter);
  double value = 0;
  switch (law.distribution) {
    case Law::uniform:  // Half a unit beyond each end, so that rounding gives the ends their full chance.
      value = least - 0.5 + uniform * (most - least + 1);
      break;
    case Law::log_uniform:
      value = least * std::pow(most / least, uniform);
      break;
    case Law::exponential:
      value = -as_real(*law.mean) * std::log(uniform);
      break;
    case Law::lognormal:
      value = as_real(*law.median) * std::exp(*law.sigma * draws.normals(counter)[0]);
      break;
    case Law::pareto:
      value = least * std::pow(uniform, -1 / *law.alpha);
      break;
  }
  return std::round(std::clamp(value, least, most));
}

/// The gap before a job, as a multiple of the mean.
double draw_gap(const GenerateSettings& generate, const Draws& draws, const Draws::Counter& counter) {
  if (generate.arrivals == Arrivals::poisson) return -std::log(draws.uniform(counter));
  if (generate.arrivals == Arrivals::uniform) return 2 * draws.uniform(counter);
  const double sigma = generate.burstiness;
  return std::exp(sigma * draws.normals(counter)[0] - sigma * sigma / 2);
}

/// A job for each model of the mix, or one without a model; every size must be placeable.
std::vector<Job> prototypes(WorkloadDraft& draft, const GenerateSettings& generate, const Field& field) {
  std::vector<Job> jobs(std::max<size_t>(generate.models.size(), 1),
                        {.group = generate.group.value_or(""), .algorithm = generate.algorithm.value_or("")});
  for (size_t index = 0; index < generate.models.size(); ++index) {
    jobs[index].model = draft.models.resolve(generate.models[index].first, field["models"]);
  }
  for (Job& job : jobs)
    for (const auto& size : generate.gpus) {
      job.gpus = size.first;
      if (!generate.models.empty())
        job.recipe = draft.models.recipe(job.model, job.gpus, field, &generate.layout);
      refuse_unless_placeable(draft, job, field["gpus"], fmt::format("a job of size {} ", job.gpus));
    }
  return jobs;
}

void add_stream(WorkloadDraft& draft, uint64_t stream, const Field& field) {
  const GenerateSettings& generate = draft.experiment.workload.generate[stream];
  const Field length_field = field[generate.iterations ? "iterations" : "duration"];
  const std::vector<Job> kinds = prototypes(draft, generate, field);
  if (std::ranges::none_of(kinds, [&](const Job& job) { return draft.models.is_transformer(job.model); }))
    warn_of_unused_layout(draft, generate.layout, field);
  const Draws draws(draft.experiment.settings.seed, Purpose::workload);
  const Picker models(generate.models);
  const Picker sizes(generate.gpus);
  const Picker lengths =
      generate.iterations ? Picker(generate.iterations->mix) : Picker(generate.duration->mix);

  std::vector<Job>& jobs = draft.workload.jobs;
  Time submit;
  for (uint64_t index = 0; index < generate.count; ++index) {
    Job job = kinds[kinds.size() == 1 ? 0 : models.pick(draws.uniform({index, model_aspect, stream}))];
    job.gpus = generate.gpus[sizes.pick(draws.uniform({index, gpus_aspect, stream}))].first;
    if (job.recipe) job.recipe = draft.models.recipe(job.model, job.gpus, field, &generate.layout);
    if (index > 0)
      submit += generate.arrivals == Arrivals::fixed
                    ? generate.interval
                    : generate.interval.scaled(draw_gap(generate, draws, {index, gap_aspect, stream}));
    if (submit > limits::time)
      field["interval"].refuse(
          fmt::format("with the gaps that this seed draws, only {} would arrive within the limit of 100 "
                      "years; shorten it",
                      counted(index, "job")));
    job.submit = submit;

    const Draws::Counter counter = {index, length_aspect, stream};
    if (const auto& count = generate.iterations) {
      job.iterations =
          count->distribution
              ? static_cast<uint64_t>(draw_from(*count->distribution, limits::iterations, draws, counter))
              : count->mix[lengths.pick(draws.uniform(counter))].first;
      check_length(job, length_field);
    } else {
      const Drawn<Time>& time = *generate.duration;
      const Time duration = time.distribution
                                ? Time::from_ps(draw_from(*time.distribution, limits::time, draws, counter))
                                : time.mix[lengths.pick(draws.uniform(counter))].first;
      if (job.recipe)
        job.iterations = IterationPace::ideal(*job.recipe).iterations_in(duration, length_field);
      else
        job.duration = duration;
    }
    jobs.push_back(std::move(job));
  }
}

}  // namespace

void add_generated_jobs(WorkloadDraft& draft) {
  const std::vector<GenerateSettings>& streams = draft.experiment.workload.generate;
  size_t jobs = draft.workload.jobs.size();
  for (const GenerateSettings& stream : streams) jobs += stream.count;
  draft.workload.jobs.reserve(jobs);
  const Field field = draft.experiment.written["workload.generate"];
  for (size_t stream = 0; stream < streams.size(); ++stream)
    add_stream(draft, stream, field.value().is_list() ? field.item(stream) : field);
}

}  // namespace trainyard
