#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/time.hpp"
#include "core/units.hpp"

// The sections of an experiment that the simulation reads. Members are named as their keys, and their
// initialisers are the keys' defaults.

namespace trainyard {

struct LinkSettings {
  Bandwidth bandwidth = Bandwidth::gbps(100);
  Time latency = Time::us(1);
};

struct IntraWorkerSettings {
  std::optional<Bandwidth> bandwidth;      ///< Per GPU and direction; absent means free.
  Time latency;                            ///< Per step of a ring among a worker's GPUs.
  Time startup;                            ///< Of each of NCCL's collectives.
  std::optional<double> sharp_efficiency;  ///< Absent if NVLink's switches cannot add.
};

/// Written as a name alone, or as a map with figures for transformers.
struct GpuSettings {
  std::string name = "a100_match_v100_bs";
  std::optional<double> tflops;
  std::optional<Bytes> memory;
  std::optional<Bandwidth> memory_bandwidth;
  std::optional<double> matmul_efficiency;
  std::optional<double> attention_efficiency;
  std::optional<double> memory_efficiency;
  std::optional<Time> layer_overhead;
  std::optional<uint32_t> multiprocessors;
  std::optional<double> fp8_speedup;
  std::optional<Time> launch_time;
  std::optional<Time> update_overhead;
  std::optional<double> overlap_slowdown;
  std::optional<Time> tensor_overhead;
};

struct ClusterSettings {
  std::string topology = "tree";
  uint32_t racks = 16;
  uint32_t workers_per_rack = 15;
  uint32_t gpus_per_worker = 8;
  uint32_t nics_per_worker = 1;
  uint32_t scale_up_workers = 1;
  double oversubscription = 1;
  std::optional<uint32_t> racks_per_pod;  ///< For `fat_tree`.
  GpuSettings gpu;
  std::optional<std::string> calibration;  ///< An absolute path.
  LinkSettings link;
  LinkSettings uplink;  ///< Whatever the experiment leaves out is as `link`.
  IntraWorkerSettings intra_worker;
  std::map<WorkerId, double> compute_speed;         ///< 0.5 makes a worker's compute take twice as long.
  std::map<std::string, Bandwidth> link_bandwidth;  ///< By a link's name in links.csv.

  uint32_t workers() const { return racks * workers_per_rack; }
  uint64_t gpus() const { return uint64_t{workers()} * gpus_per_worker; }
  RackId rack_of(WorkerId worker) const { return worker / workers_per_rack; }

  /// The first worker of the NVLink domain of `worker`. A domain is a part of one rack, or whole racks.
  WorkerId domain_of(WorkerId worker) const {
    if (scale_up_workers < workers_per_rack) return worker - worker % workers_per_rack % scale_up_workers;
    return worker - worker % domain_workers();
  }

  /// Of the largest NVLink domain.
  uint32_t domain_workers() const {
    return scale_up_workers - (scale_up_workers < workers_per_rack ? 0 : scale_up_workers % workers_per_rack);
  }
  uint64_t domain_gpus() const { return uint64_t{domain_workers()} * gpus_per_worker; }
};

enum class NetworkModel : uint8_t { packet, flow, ideal };
enum class Routing : uint8_t { ecmp, spray };

struct NetworkSettings {
  static constexpr uint32_t header_bytes = 82;
  static constexpr uint32_t max_slots = 65'536;

  NetworkModel model = NetworkModel::packet;
  uint32_t mtu = 9000;
  uint32_t slots = 512;
  Routing routing = Routing::ecmp;
  std::optional<uint32_t> elements_per_packet;
  double loss_probability = 0;
  std::optional<Bytes> buffer;  ///< Per port.
  std::optional<Time> retransmission_timeout;
  std::optional<uint32_t> switch_slots;
  std::optional<uint32_t> priority_levels;

  uint32_t packet_elements() const {
    return elements_per_packet.value_or((mtu - header_bytes) / bytes_per_element);
  }
};

enum class Library : uint8_t { plain, nccl };
enum class AllToAll : uint8_t { relay, direct };

struct CollectiveSettings {
  std::string algorithm = "switchml";
  Library library = Library::plain;
  AllToAll all_to_all = AllToAll::relay;
  double efficiency = 1;  ///< Of host-based algorithms: 0.5 doubles their packets.
  std::string scheduler = "none";
  uint64_t chunk_elements = 262'144;
  uint32_t credit = 1;
  std::string weighting = "none";
  bool exclusive = false;
  Time control_latency;
  double compress_probability = 0;
  bool compress_low_priority = false;
  double compress_ratio = 4;
  double compress_elements_per_ns = 44.52552017;
};

enum class Estimate : uint8_t { exact, time_limit };

struct DispatchSettings {
  std::string policy = "fifo";
  std::string placement = "packed";
  bool fallback = false;
  Time restart_overhead;
  Estimate estimate = Estimate::exact;
  std::vector<Time> thresholds = {Time::s(3600)};  ///< In GPU time.
};

enum class FastForwardMethod : uint8_t { automatic, measure, predict };

struct TrainingSettings {
  double jitter = 0.02;
  bool fast_forward = false;
  /// Preparing a run replaces `automatic` by one of the others.
  FastForwardMethod fast_forward_method = FastForwardMethod::automatic;

  bool predicts() const { return fast_forward && fast_forward_method == FastForwardMethod::predict; }
};

struct Settings {
  uint64_t seed = 1;
  ClusterSettings cluster;
  NetworkSettings network;
  CollectiveSettings collective;
  DispatchSettings dispatch;
  TrainingSettings training;
};

}  // namespace trainyard
