#include "import/pytorch_trace.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/json_input.hpp"

namespace trainyard {
namespace {

constexpr double max_microseconds = 1e17;
constexpr double max_elements = 1e15;

/// The first entry of a list, or null.
const Json& first(const Json& list) {
  static const Json null;
  return list.is_array() && !list.empty() ? list.front() : null;
}

std::string lower_case(const Json& text) {
  return text.is_string() ? absl::AsciiStrToLower(text.get_ref<const std::string&>()) : "";
}

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

/// 0 unless `type` is one that gradients have.
uint64_t bytes_of_type(const Json& type) {
  static const std::map<std::string, uint64_t> sizes = {
      {"float", 4}, {"double", 8}, {"half", 2}, {"bfloat16", 2}, {"c10::half", 2}, {"c10::bfloat16", 2}};
  const auto found = sizes.find(lower_case(type));
  return found == sizes.end() ? 0 : found->second;
}

/// Keeps what it needs of each event, so that the document is never whole in memory.
class EventSieve {
 public:
  explicit EventSieve(const std::string& file) : file_(file) {}

  void add(const Json& event) {
    if (member(event, "ph") != "X") return;
    const std::string name = lower_case(member(event, "name"));
    const std::string category = lower_case(member(event, "cat"));
    const Json& arguments = member(event, "args");
    const Json& correlation = member(arguments, "correlation");
    if (category == "gpu_user_annotation") return;

    if (name.starts_with("profilerstep#")) {
      trace_.steps.push_back(time_of(event));
    } else if (name.starts_with("autograd::engine::evaluate_function")) {
      trace_.autograd.push_back(time_of(event));
    } else if (name == "record_param_comms" &&
               lower_case(member(arguments, "Collective name")) == "allreduce") {
      add_all_reduce(event, Json::array({member(arguments, "In msg nelems")}), member(arguments, "dtype"),
                     trace_.all_reduces);
    } else if (name == "nccl:all_reduce" || name == "gloo:all_reduce") {
      add_all_reduce(event, first(member(arguments, "Input Dims")), first(member(arguments, "Input type")),
                     by_shape_);
    } else if (correlation.is_number() && (category.ends_with("runtime") || category == "cuda_driver")) {
      launches_.emplace(correlation.get<double>(), time_of(event).begin);
    } else if (correlation.is_number() &&
               (category == "kernel" || contains(category, "memcpy") || contains(category, "memset"))) {
      const bool communicates = contains(name, "nccl");
      if (!communicates || contains(name, "allreduce"))
        kernels_.push_back({correlation.get<double>(), time_of(event).end, communicates});
    }
  }

  PytorchTrace finish() {
    // Older versions of PyTorch, and Gloo, give sizes only as shapes.
    if (trace_.all_reduces.empty()) trace_.all_reduces = std::move(by_shape_);
    for (const Kernel& kernel : kernels_) {
      const auto launch = launches_.find(kernel.correlation);
      if (launch == launches_.end()) continue;
      (kernel.all_reduce ? trace_.all_reduce_kernels : trace_.compute_kernels)
          .push_back({launch->second, kernel.end});
    }
    for (auto* list : {&trace_.steps, &trace_.autograd})
      std::ranges::stable_sort(*list, {}, &Interval::begin);
    for (auto* list : {&trace_.compute_kernels, &trace_.all_reduce_kernels})
      std::ranges::stable_sort(*list, {}, &PytorchTrace::Kernel::launch);
    std::ranges::stable_sort(trace_.all_reduces, {}, [](const auto& call) { return call.time.begin; });
    return std::move(trace_);
  }

 private:
  struct Kernel {
    double correlation = 0;
    Time end;
    bool all_reduce = false;
  };

  InputError bad_event(const Json& event, const char* lack) const {
    return {{file_},
            fmt::format("the event {:.80} has no valid {}; export the trace again",
                        member(event, "name").dump(), lack)};
  }

  Time microseconds(const Json& event, const char* key) const {
    const Json& value = member(event, key);
    const double count = value.is_number() ? value.get<double>() : -1;
    if (count < 0 || count > max_microseconds) throw bad_event(event, key);
    const double whole = std::floor(count);
    return Time::us(static_cast<int64_t>(whole)) + Time::ns(std::llround((count - whole) * 1000));
  }

  Interval time_of(const Json& event) const {
    const Time begin = microseconds(event, "ts");
    return {begin, begin + microseconds(event, "dur")};
  }

  void add_all_reduce(const Json& event, const Json& shape, const Json& type,
                      std::vector<PytorchTrace::AllReduce>& calls) const {
    if (bytes_of_type(type) == 0 || !shape.is_array()) return;
    double elements = 1;
    for (const Json& extent : shape) {
      if (!extent.is_number() || extent.get<double>() < 0) throw bad_event(event, "size");
      elements *= extent.get<double>();
      if (elements > max_elements) throw bad_event(event, "size");
    }
    calls.push_back({time_of(event), static_cast<uint64_t>(elements) * bytes_of_type(type)});
  }

  const std::string& file_;
  PytorchTrace trace_;
  std::vector<PytorchTrace::AllReduce> by_shape_;
  std::vector<Kernel> kernels_;
  std::unordered_map<double, Time> launches_;
};

}  // namespace

PytorchTrace read_pytorch_trace(std::string_view json, const std::string& file) {
  EventSieve sieve(file);
  // A trace is a list of events, alone or under "traceEvents".
  int event_depth = 2;
  const auto sift = [&](int depth, Json::parse_event_t what, const Json& value) {
    if (depth == 0 && what == Json::parse_event_t::array_start) event_depth = 1;
    if (what != Json::parse_event_t::object_end || depth > event_depth) return true;
    if (depth == event_depth) sieve.add(value);
    return depth != event_depth;
  };
  parse_json(json, file, sift);
  return sieve.finish();
}

}  // namespace trainyard
