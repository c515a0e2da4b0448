#pragma once

#include "actors/packet_mail.hpp"
#include "actors/post_office.hpp"
#include "actors/sync/window_loop.hpp"
#include "network/packet/packet_fabric.hpp"

namespace trainyard {

/// What a shard has to show at the end of a run.
struct ShardResult {
  ShardCounts counts;
  EngineStatistics::Messages messages;
  std::vector<WallSpan> wall_spans;
};

/// Some racks of the packet network: their workers, their fabric actor and their timeline.
class alignas(64) Shard final : public ShardSide {
 public:
  /// Everything given by reference must outlive it.
  Shard(ActorRuntime& runtime, const Settings& settings, const Topology& topology, const Partition& partition,
        uint32_t index, bool priorities, Exchange& exchange, WallLog wall_log,
        const std::shared_ptr<packet::ThreadGroup>& group = nullptr);

  void prepare(Turn turn) override;
  TurnStatus run(Turn turn) override;
  void begin_leftovers() override;
  void finish_leftovers() override;
  void fetch_mail(Turn turn) override { mail_.fetch(turn.side); }
  void waited(double seconds) override;

  ShardResult result();

 private:
  /// The wall log's clock, which is not read while the log is off.
  double clock() { return office_.wall_log().on() ? office_.wall_log().now() : 0; }
  void log(double began, WallSpan::Activity activity);

  const Partition& partition_;
  uint32_t index_;
  Exchange& exchange_;
  PacketMail mail_;
  PacketFabric fabric_;
  PostOffice office_;
  std::vector<Arrival> arrivals_;
  Window office_next_ = no_window;
};

}  // namespace trainyard
