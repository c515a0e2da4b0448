#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collectives/chunk_record.hpp"
#include "collectives/compressor.hpp"
#include "collectives/traffic_tally.hpp"
#include "core/ring_buffer.hpp"
#include "trainyard/scheduler.hpp"

namespace trainyard {

/// A communicator of a job that has just got its GPUs.
struct OpenCommunicator {
  std::shared_ptr<const RoutedPlan> plan;
  uint32_t gradient_layers = 0;
};

class CollectiveQueue;

/// Something that a collective scheduler must hear of.
struct SchedulerNews {
  enum class Kind : uint8_t { layer_available, chunk_ended, job_left };
  Kind kind = Kind::layer_available;
  CollectiveQueue* queue = nullptr;
  AvailableLayer layer;
};

/// What a queue can be woken for. At one instant they go in this order.
enum class QueueTimer : uint8_t {
  priority,
  chunk_ready,
  data_arrives,
  empty_request,
  layer_available,
  chunk_ended
};

/// What a job's queues need of the world around them.
class QueueHost {
 public:
  virtual ~QueueHost() = default;

  /// Asks for `CollectiveQueue::ring` at `at`.
  virtual void set_timer(Time at, QueueTimer timer, CommunicatorId id, MemberId member) = 0;

  // As a Fabric's calls, at the present time.
  virtual void declare(CommunicatorId id, uint64_t elements) = 0;
  virtual void start(CommunicatorId id, MemberId member) = 0;
  virtual void set_priority(CommunicatorId id, uint32_t priority) = 0;

  virtual void complete(RankId rank, const Completion& completion) = 0;
  virtual void tell_scheduler(const SchedulerNews& news) = 0;
  virtual void chunk_ended(const ChunkRecord& chunk) = 0;

  /// The time since each of the job's stalled processes last computed, summed.
  virtual Time idle_time() = 0;
};

/// One communicator's collectives, from request to completion. Requests are posted ahead of their time. They
/// become chunks, whole or as a scheduler cuts them, and each member sends its chunks one at a time, in
/// order.
class CollectiveQueue {
 public:
  struct Identity {
    JobId job = 0;
    CommunicatorId id = 0;
    uint32_t index = 0;  ///< Within its job.
    DrawOrigin origin;
    bool has_scheduler = false;
    bool records_chunks = false;
  };

  /// `settings`, `topology` and `host` must outlive it.
  CollectiveQueue(const Identity& identity, const OpenCommunicator& communicator, const Settings& settings,
                  const Topology& topology, QueueHost& host);

  const std::shared_ptr<const RoutedPlan>& plan() const { return plan_; }
  QueueHost& host() const { return host_; }
  TrafficTally& tally() { return tally_; }

  /// A barrier, and a send inside one NVLink domain, do not use the network.
  bool uses_network() const { return uses_network_; }
  bool carries_gradients() const { return view_.layers > 0; }
  bool is_scheduled() const { return scheduled_; }

  /// `request` is ready now or later.
  void post(Time now, const Request& request);

  void ring(Time now, QueueTimer timer, MemberId member);

  // For the scheduler.
  ScheduledJob& view() { return view_; }
  void start_chunk(Time now, const AvailableLayer& layer, uint64_t elements, bool last);
  void change_priority(Time now, uint32_t priority);

  /// In the packet network, what has been posted cannot all have arrived before this.
  Time earliest_end(Time now) const;

  /// Who waits for what, a line each.
  std::vector<std::string> describe_waits() const;

 private:
  /// What the members send: a whole request, or a scheduler's piece of one.
  struct Chunk {
    Time ready;  ///< Compressed. Without a scheduler, it counts from each member's own request.
    uint64_t request = 0;
    uint64_t elements = 0;  ///< As sent.
    uint64_t raw_elements = 0;
    uint32_t layer = 0;
    uint32_t priority = 0;
    uint32_t members_left = 0;
    bool compressed = false;
    bool last = false;  ///< Of its request.
  };

  struct OpenRequest {
    Time ready;
    Time first_start;
    Time sending;
    uint32_t tag = 0;
    uint32_t layer = 0;
    bool started = false;
    bool ended = false;
  };

  struct MemberState {
    RingBuffer<OpenRequest> requests;  ///< Those with elements, numbered alike on all members.
    RingBuffer<uint32_t> empty_tags;   ///< Of the others.
    uint64_t ended = 0;                ///< Chunks, like the next.
    uint64_t arrived = 0;
    Time last_start;
    bool receives = true;
    bool sending = false;
    bool has_timer = false;
  };

  /// A request that some members have posted.
  struct Gathering {
    Time ready;
    uint32_t members = 0;
  };

  void gather(uint64_t number, const Request& request);
  void add_chunk(Time ready, uint64_t request, uint32_t layer, uint64_t elements, bool last);
  void advance(Time now, MemberId member);
  bool try_start(Time now, MemberId member);
  void end_chunk(Time now, MemberId member);

  const Settings& settings_;
  const Topology& topology_;
  QueueHost& host_;
  std::shared_ptr<const RoutedPlan> plan_;
  uint32_t index_;
  bool uses_network_;
  bool scheduled_;
  bool records_chunks_;
  Compressor compressor_;
  ScheduledJob view_;
  TrafficTally tally_;

  std::vector<MemberState> members_;
  RingBuffer<Chunk> chunks_;
  uint64_t declared_ = 0;
  uint64_t at_barrier_ = 0;            ///< How often a member has come to it.
  RingBuffer<Gathering> gatherings_;   ///< By request.
  RingBuffer<AvailableLayer> layers_;  ///< On their way to the scheduler.
  RingBuffer<uint32_t> priorities_;    ///< On their way from it.
  MemberId first_sender_;              ///< Of the plan's first tree or channel.
  uint64_t unstarted_elements_ = 0;    ///< That it has posted.
};

}  // namespace trainyard
