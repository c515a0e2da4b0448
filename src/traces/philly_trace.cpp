#include <fmt/core.h>

#include <algorithm>

#include "core/csv.hpp"
#include "core/json_input.hpp"
#include "traces/dates.hpp"
#include "traces/formats.hpp"
#include "traces/trace_builder.hpp"

namespace trainyard {
namespace {

/// The member called `key`, in any letter case, or null.
const Json& any_case(const Json& object, const std::string& key) {
  if (object.is_object() && !object.contains(key))
    for (auto entry = object.begin(); entry != object.end(); ++entry)
      if (column_key(entry.key()) == column_key(key)) return *entry;
  return member(object, key);
}

std::string text_of(const Json& value) {
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

class PhillyTrace {
 public:
  PhillyTrace(const std::string& file, const TraceOptions& options)
      : file_(file), options_(options), builder_(file, options) {
    for (const auto& [field, key] : options.columns) {
      if (!keys_.contains(field))
        throw InputError(options.named_at, fmt::format("`columns` has the key '{}'; for Philly's JSON it "
                                                       "takes only name, model, group and partition",
                                                       field));
      keys_[field] = key;
      unseen_keys_.insert(key);
    }
    for (const auto& [key, values] : options.filter) unseen_keys_.insert(key);
    if (builder_.choose_length(!keys_["model"].empty(), false) == TraceLength::iterations)
      throw InputError(options.named_at,
                       "Philly's log has no counts of iterations; set `length` to duration or fixed");
    TraceReport& report = builder_.report();
    report.format = "philly";
    report.columns = {{"gpus", "the first whole attempt's detail"},
                      {"submit", "submitted_time"},
                      {"duration", "end_time - start_time, summed over attempts"},
                      {"wait", "the first start_time - submitted_time"}};
    for (const auto& [field, key] : keys_)
      if (!key.empty()) report.columns.push_back({field, key});
  }

  Trace read(std::string_view bytes) && {
    // Each job is dropped once it is read, so a large log is never in memory as a tree.
    const auto on_event = [&](int depth, Json::parse_event_t event, Json& value) {
      if (depth == 0 && event != Json::parse_event_t::array_start && event != Json::parse_event_t::array_end)
        throw InputError(
            {file_},
            "a Philly log is one JSON list of jobs; put them between [ and ], with commas between them");
      if (depth != 1 || event == Json::parse_event_t::object_start) return true;
      read_job(value);
      return false;
    };
    parse_json(bytes, file_, on_event);
    if (!unseen_keys_.empty() && jobs_ > 0)
      throw InputError(options_.named_at,
                       fmt::format("no job of '{}' has the key '{}'; check `columns` and `filter`", file_,
                                   *unseen_keys_.begin()));
    if (broken_attempts_ > 0)
      builder_.report().warnings.push_back(fmt::format(
          "{} attempts of the jobs that run have no start or no end, as when still running, and add no time",
          broken_attempts_));
    return std::move(builder_).finish(keys_["partition"]);
  }

 private:
  InputError bad_job(const std::string& complaint) const {
    return {{file_}, fmt::format("entry {} of the list {}", jobs_, complaint)};
  }

  std::optional<Time> date(const Json& object, const char* key) {
    const std::string text = text_of(any_case(object, key));
    if (is_missing(text)) return std::nullopt;
    const std::optional<Date> written =
        text.find_first_not_of("0123456789") == 4 ? dates_.parse(text) : std::nullopt;
    if (!written)
      throw bad_job(fmt::format("has '{:.60}' as its {}; write dates as 2017-10-07 01:12:09", text, key));
    return written->since_1970;
  }

  const Json& list(const Json& object, const char* key) const {
    const Json& value = any_case(object, key);
    if (!object.is_object() || !(value.is_array() || value.is_null()))
      throw bad_job(fmt::format("needs a list as its `{}`", key));
    return value;
  }

  void read_job(const Json& job) {
    ++jobs_;
    if (any_case(job, "attempts").is_null() && any_case(job, "submitted_time").is_null())
      throw bad_job(
          "has neither `attempts` nor `submitted_time`; of JSON, only Philly's cluster_job_log can be read, "
          "so save other logs as CSV");
    std::erase_if(unseen_keys_, [&](const std::string& key) { return !any_case(job, key).is_null(); });
    bool passes = true;
    for (const auto& [key, values] : options_.filter)
      passes &= builder_.filter_keeps(key, text_of(any_case(job, key)));
    if (!passes) {
      ++builder_.report().filtered_out;
      return;
    }

    TraceRow row;
    std::optional<Time> first_start;
    uint64_t broken = 0;
    for (const Json& attempt : list(job, "attempts")) {
      const std::optional<Time> start = date(attempt, "start_time");
      const std::optional<Time> end = date(attempt, "end_time");
      if (!first_start) first_start = start;
      if (!start || !end || *end < *start) {
        ++broken;
        continue;
      }
      row.duration += *end - *start;
      if (row.gpus > 0) continue;
      for (const Json& machine : list(attempt, "detail"))
        row.gpus += static_cast<uint32_t>(list(machine, "gpus").size());
    }
    const std::optional<Time> submit = date(job, "submitted_time");
    if (!first_start) return builder_.skip("never started");
    if (row.duration == Time()) return builder_.skip(broken > 0 ? "no end" : "no duration");
    if (row.gpus == 0) return builder_.skip("no GPU");
    if (!submit) return builder_.skip("no submission time");

    const auto label = [&](const char* field) {
      return keys_[field].empty() ? "" : text_of(any_case(job, keys_[field]));
    };
    row.name = label("name");
    row.model = label("model");
    row.group = label("group");
    row.submit = *submit;
    row.recorded_wait = std::max(*first_start - *submit, Time());
    broken_attempts_ += broken;
    builder_.add(std::move(row), label("partition"), "");
  }

  const std::string& file_;
  const TraceOptions& options_;
  TraceBuilder builder_;
  DateParser dates_{DateOrder::day_first};
  std::map<std::string, std::string> keys_ = {
      {"name", "jobid"}, {"model", ""}, {"group", ""}, {"partition", "vc"}};
  std::set<std::string> unseen_keys_;
  uint64_t jobs_ = 0;
  uint64_t broken_attempts_ = 0;
};

}  // namespace

Trace read_philly_trace(std::string_view bytes, const std::string& file, const TraceOptions& options) {
  return PhillyTrace(file, options).read(bytes);
}

}  // namespace trainyard
