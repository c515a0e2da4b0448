#include "transformer/estimate.hpp"

#include <algorithm>
#include <deque>

#include "transformer/stage_program.hpp"

namespace trainyard {
namespace {

/// The layout on the first workers of an empty cluster, with no block across two NVLink domains.
Allocation packed(const Layout& layout, const ClusterSettings& cluster) {
  const uint32_t group = layout.gpu_group(cluster.gpus_per_worker);
  const uint64_t per_worker = uint64_t{cluster.gpus_per_worker} / group * group;
  const uint64_t per_domain = per_worker * cluster.domain_workers();
  const uint64_t block = cluster.scale_up_workers > 1 ? layout.gpu_block(per_domain) : 1;
  Allocation allocation;
  uint64_t room = 0;
  for (uint64_t worker = 0, left = layout.gpus; left > 0; ++worker) {
    if (cluster.domain_of(worker) == worker) room = per_domain / block * block;
    const uint64_t gpus = std::min({per_worker, room, left});
    if (gpus > 0) allocation.push_back({static_cast<WorkerId>(worker), static_cast<uint32_t>(gpus)});
    room -= gpus;
    left -= gpus;
  }
  return allocation;
}

/// Runs the first process of each stage. The others are taken to keep in step with it.
class Replay {
 public:
  Replay(const std::shared_ptr<const Playbook>& playbook, const CollectiveLibrary& library)
      : library_(library), settings_(library.settings()), stages_(playbook->layout.pipeline) {
    settings_.training.jitter = 0;
    settings_.cluster.compute_speed.clear();
    const Layout& layout = playbook->layout;
    Wiring wiring = wire(layout, playbook->scripts, packed(layout, settings_.cluster), library);
    const JobContext context{.settings = settings_, .iterations = 1};
    std::map<uint32_t, uint32_t> renumbered;
    for (WiredProcess& process : wiring.processes) {
      Stage& stage = stages_[process.stage];
      if (stage.program) continue;
      for (Connection& connection : process.connections) {
        if (connection.operation == Operation::send) connection.memberships.resize(1);
        for (Membership& membership : connection.memberships) {
          const auto [known, is_new] = renumbered.try_emplace(membership.communicator, channels_.size());
          if (is_new) channels_.push_back({connection.operation});
          membership.communicator = known->second;
          Channel& channel = channels_[known->second];
          if (connection.operation == Operation::send && membership.member == 1)
            channel.receiver = process.stage;
          else
            channel.membership = membership;
        }
      }
      stage.program = make_stage_program(playbook, std::move(process), 0, context, library);
    }
  }

  IterationFigures run() {
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      stages_[stage].program->begin(0, Time(), output_);
      take_output(stage);
    }
    // A stage's program does not mind in which order it hears of completions.
    while (!completions_.empty()) {
      const auto [stage, completion] = completions_.front();
      completions_.pop_front();
      stages_[stage].program->complete(completion, output_);
      take_output(stage);
    }
    IterationFigures mean = sum_.scaled(1, stages_.size());
    mean.full = end_;
    return mean;
  }

 private:
  struct Stage {
    std::unique_ptr<Program> program;
    Time cards_free;  ///< Collectives take turns on the network.
  };

  struct Channel {
    Operation operation = Operation::all_reduce;
    Membership membership;  ///< For a send, the sender's.
    size_t receiver = 0;
    uint64_t last_elements = 0;
    Time last_time;
    std::deque<Time> arrivals;
    std::optional<Request> receiving;
  };

  Time network_time(Channel& channel, uint64_t elements) const {
    if (channel.membership.uses_network && settings_.network.model != NetworkModel::ideal &&
        elements != channel.last_elements) {
      const double bytes = static_cast<double>(elements * bytes_per_element) / channel.membership.buffers;
      channel.last_elements = elements;
      channel.last_time = library_.time(channel.operation, channel.membership.shape, bytes).network;
    }
    return channel.last_time;
  }

  void take_output(size_t stage) {
    for (const Request& request : output_.requests) post(stage, request);
    output_.requests.clear();
    if (!output_.finished) return;
    sum_ += output_.finished->figures;
    end_ = std::max(end_, output_.finished->end());
    output_.finished.reset();
  }

  void post(size_t stage, const Request& request) {
    Channel& channel = channels_[request.communicator];
    if (channel.operation != Operation::send) {
      const Time length = network_time(channel, request.elements);
      if (length == Time()) return complete(stage, request, request.ready);
      Time& free = stages_[stage].cards_free;
      free = std::max(free, request.ready) + length;
      return complete(stage, request, free);
    }
    if (request.member == 0) {
      channel.arrivals.push_back(request.ready + network_time(channel, request.elements));
      complete(stage, request, request.ready);
    } else {
      channel.receiving = request;
    }
    if (!channel.receiving || channel.arrivals.empty()) return;
    complete(channel.receiver, *channel.receiving,
             std::max(channel.receiving->ready, channel.arrivals.front()));
    channel.arrivals.pop_front();
    channel.receiving.reset();
  }

  void complete(size_t stage, const Request& request, Time end) {
    completions_.emplace_back(stage, Completion{request.ready, end, end - request.ready, request.tag});
  }

  const CollectiveLibrary& library_;
  Settings settings_;
  std::vector<Stage> stages_;
  std::vector<Channel> channels_;
  std::deque<std::pair<size_t, Completion>> completions_;
  ProgramOutput output_;
  IterationFigures sum_;
  Time end_;
};

}  // namespace

IterationFigures estimate_iteration(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                                    const CollectiveLibrary& library) {
  const auto replay = [&](uint64_t micro_batches) {
    Layout shorter = layout;
    shorter.global_batch = micro_batches * layout.data() * layout.micro_batch;
    return Replay(std::make_shared<const Playbook>(write_playbook(model, shorter, gpu, library.settings())),
                  library)
        .run();
  };
  // Once the pipeline is full, each further round of micro-batches adds the same.
  const uint64_t round = layout.pipeline;
  const uint64_t few = 2 * round + layout.micro_batches() % round;
  if (layout.micro_batches() <= 2 * few + round) return replay(layout.micro_batches());
  const uint64_t rounds_more = (layout.micro_batches() - few) / round;
  IterationFigures figures = replay(few + round).scaled(rounds_more, 1);
  figures += replay(few).scaled(1 - static_cast<double>(rounds_more));
  figures.clamp();
  return figures;
}

}  // namespace trainyard
