#include "results/records.hpp"

#include <algorithm>

namespace trainyard {

void EngineStatistics::add(const EngineStatistics& part) {
  threads = std::max(threads, part.threads);
  shards = std::max(shards, part.shards);
  windows += part.windows;
  parallel_windows += part.parallel_windows;
  events += part.events;
  critical_events += part.critical_events;
  crossings += part.crossings;
  shard_seconds += part.shard_seconds;
  critical_shard_seconds += part.critical_shard_seconds;
  waiting_seconds += part.waiting_seconds;
  work_seconds += part.work_seconds;
  messages.dispatcher += part.messages.dispatcher;
  messages.process += part.messages.process;
  messages.scheduler += part.messages.scheduler;
  messages.worker += part.messages.worker;
  messages.fabric += part.messages.fabric;
}

}  // namespace trainyard
