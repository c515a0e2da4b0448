#pragma once

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <optional>

#include "actors/nodes/inspect.hpp"
#include "lifecycle/job_setup.hpp"
#include "training/data_parallel.hpp"

// Sound messages, for the tests and the fuzzer to spoil.

namespace trainyard::nodes {

/// Two racks of two workers of two GPUs. Jobs 0 to 2 have two GPUs and three iterations; job 3 a fixed
/// length.
inline std::shared_ptr<const Scenario> sample_scenario(NetworkModel model = NetworkModel::flow) {
  auto scenario = std::make_shared<Scenario>();
  Settings& settings = scenario->settings;
  settings.cluster.racks = settings.cluster.workers_per_rack = settings.cluster.gpus_per_worker = 2;
  settings.network.model = model;
  scenario->topology = make_topology(settings);
  const auto recipe = data_parallel_recipe({{10'000, Time::us(10), Time::us(10), Time::us(1)}});
  scenario->jobs.assign(3, {.recipe = recipe, .gpus = 2, .iterations = 3});
  scenario->jobs.push_back({.duration = Time::s(1)});
  return scenario;
}

/// Founds an island with `job` on one GPU each of two workers, at time 0. It may not run yet.
inline Orders sample_orders(const Scenario& scenario, JobId job = 0, WorkerId first = 0,
                            WorkerId second = 1) {
  Launch launch{.job = job,
                .draws_as = job,
                .number = job + 1,
                .allocation = {{first, 1}, {second, 1}},
                .first_communicator = job,
                .algorithm = "ring"};
  launch.setup = std::make_shared<JobSetup>(JobSetups(scenario, {}).make(launch));
  return {.island = island_id(job + 1, 0),
          .founds = true,
          .round = job + 1,
          .launches = {launch},
          .grant = {Time::ps(-1)}};
}

/// Answers the default `sample_orders`: job 0 has finished, and has something of everything to tell.
inline Report sample_report() {
  const Stamp stamp{Time::us(50)};
  const std::vector<IterationRecord> ranks = {{.spans = {{}}}, {.rank = 1, .worker = 1}};
  return {.island = island_id(1, 0),
          .complete = true,
          .ended = true,
          .now = Time::us(90),
          .departures = {{.at = Time::us(90), .finished = true, .iterations = 3, .links = {{}}}},
          .freed_ports = {{}},
          .records = {{stamp, ranks},
                      {stamp, ChunkRecord{}},
                      {stamp, SkippedIterations{}},
                      {stamp, DecisionRecord{}}},
          .effort = {.wall_spans = {{}}}};
}

/// As CAF would send it.
template <class Value>
std::string to_bytes(Value value) {
  std::vector<char> bytes;
  caf::binary_serializer serializer(nullptr, bytes);
  serializer(value);
  return {bytes.begin(), bytes.end()};
}

template <class Value>
std::optional<Value> from_bytes(std::string_view bytes) {
  caf::binary_deserializer deserializer(nullptr, bytes.data(), bytes.size());
  Value value;
  if (deserializer(value)) return std::nullopt;
  return value;
}

}  // namespace trainyard::nodes
