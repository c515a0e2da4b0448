#include "sweep/former_presets.hpp"

namespace trainyard {

std::optional<Experiment> with_former_preset(const Experiment& experiment) {
  const auto source_of = [&](const char* key) {
    return experiment.written[key].value().origin().place().file;
  };
  const std::string preset = source_of("collective.library");
  const bool is_a100 = preset == "preset dgx_a100";
  if (!is_a100 && preset != "preset dgx_h100") return std::nullopt;

  Experiment former = experiment;
  const auto restore = [&]<class T>(const char* key, T& setting, const std::type_identity_t<T>& value) {
    if (source_of(key) == preset) setting = value;
  };
  IntraWorkerSettings& nvlink = former.settings.cluster.intra_worker;
  restore("cluster.intra_worker.bandwidth", nvlink.bandwidth, Bandwidth::gbps(is_a100 ? 1800 : 2700));
  restore("cluster.intra_worker.latency", nvlink.latency, Time::us(10));
  restore("cluster.intra_worker.startup", nvlink.startup, Time());
  restore("cluster.intra_worker.sharp_efficiency", nvlink.sharp_efficiency, std::nullopt);
  CollectiveSettings& collective = former.settings.collective;
  restore("collective.algorithm", collective.algorithm, "ring");
  restore("collective.library", collective.library, Library::plain);
  restore("collective.all_to_all", collective.all_to_all, AllToAll::relay);
  return former;
}

}  // namespace trainyard
