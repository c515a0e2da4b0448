#include "engine/rig.hpp"

#include <map>
#include <stdexcept>

namespace trainyard {

void Witness::job_started(JobId job, Time now, const Allocation& allocation) {
  spells.push_back({job, {now, Time::never()}, allocation});
}

void Witness::job_preempted(JobId job, Time now) {
  for (Spell& spell : spells)
    if (spell.job == job) spell.time.end = std::min(spell.time.end, now);
}

void Witness::job_finished(JobId job, const JobRecord& record) {
  job_preempted(job, record.finish);
}

void Witness::iteration_finished(std::span<const IterationRecord> ranks) {
  iterations.insert(iterations.end(), ranks.begin(), ranks.end());
}

void Witness::chunk_ended(const ChunkRecord& chunk) {
  if (chunk.last_member) chunks.push_back(chunk);
}

Rig::Rig(uint32_t racks, uint32_t workers_per_rack) {
  settings.cluster.racks = racks;
  settings.cluster.workers_per_rack = workers_per_rack;
  settings.cluster.link = settings.cluster.uplink = {Bandwidth::gbps(8), Time::us(1)};
  settings.network.mtu = 1000;
  settings.network.elements_per_packet = 100;
  settings.training.jitter = 0;
}

Job& Rig::add(std::vector<Layer> layers, std::vector<WorkerId> workers, uint64_t iterations, Time submit) {
  Job& job = scenario.jobs.emplace_back();
  job.recipe = data_parallel_recipe(std::move(layers));
  job.gpus = static_cast<uint32_t>(workers.size());
  job.pinned = std::move(workers);
  job.iterations = iterations;
  job.submit = submit;
  return job;
}

Outcome Rig::run(RunOptions options) {
  scenario.topology = make_topology(settings);
  witness = {};
  options.observers.push_back(&witness);
  return simulate(test_runtime(options.threads), scenario, options);
}

const LinkRecord& Rig::link(const Outcome& outcome, const std::string& name) const {
  for (LinkId id = 0; id < outcome.links.size(); ++id)
    if (scenario.topology->link_name(id) == name) return outcome.links[id];
  throw std::out_of_range(name);
}

ActorRuntime& test_runtime(uint32_t threads) {
  static std::map<uint32_t, ActorRuntime> runtimes;
  return runtimes.try_emplace(threads, threads).first->second;
}

Layer layer(uint64_t packets, int64_t forward, int64_t backward, int64_t update) {
  return {packets * 100, Time::us(forward), Time::us(backward), Time::us(update)};
}

}  // namespace trainyard
