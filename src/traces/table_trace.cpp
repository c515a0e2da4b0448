#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "traces/columns.hpp"
#include "traces/formats.hpp"
#include "traces/slurm_gpus.hpp"
#include "traces/spreadsheet_rows.hpp"
#include "traces/time_cells.hpp"
#include "traces/trace_builder.hpp"

namespace trainyard {
namespace {

constexpr double max_gpus = 1e9;
constexpr double max_iterations = 1e12;
constexpr double max_width = 1 << 24;
constexpr double max_zero = 3;

bool lists_resources(const CsvReader& table, const std::optional<size_t>& column) {
  if (!column) return false;
  const std::string key = column_key(table.header()[*column]);
  return key == "alloctres" || key == "reqtres" || key == "allocgres" || key == "reqgres";
}

std::vector<size_t> columns_of(const Columns& columns, std::initializer_list<TraceField> fields) {
  std::vector<size_t> present;
  for (const TraceField field : fields)
    if (columns[field]) present.push_back(*columns[field]);
  return present;
}

class TableTrace {
 public:
  TableTrace(std::string_view bytes, const std::string& file, const TraceOptions& options)
      : options_(options),
        table_(bytes, file, known_columns(options)),
        columns_(table_, options),
        gpus_in_list_(lists_resources(table_, columns_[TraceField::gpus])),
        sacct_(options.format ? options.format == TraceFormat::sacct
                              : gpus_in_list_ || (!columns_[TraceField::gpus] && table_.column("Elapsed"))),
        times_(table_, options,
               columns_of(columns_, {TraceField::submit, TraceField::start, TraceField::end}), sacct_),
        builder_(file, options),
        length_(builder_.choose_length(has(TraceField::model), has(TraceField::iterations))),
        own_duration_first_(has(TraceField::duration) && (sacct_ || options.columns.contains("duration"))) {}

  Trace read(std::string_view bytes) && {
    require_columns();
    find_filter_columns();
    describe();
    const int header_line = table_.place().line;
    TotalRows totals(table_,
                     columns_of(columns_, {TraceField::gpus, TraceField::duration, TraceField::iterations}),
                     "job");
    while (table_.next()) {
      if (totals.is_total()) continue;
      if (job_id_ && table_.cell(*job_id_).find('.') != std::string::npos)
        ++builder_.report().step_rows;
      else if (!passes_filter())
        ++builder_.report().filtered_out;
      else
        read_row();
    }
    times_.refuse_dates_as_numbers();
    for (const std::string& warning : totals.warnings()) builder_.report().warnings.push_back(warning);
    if (table_.commented_rows() > 0)
      builder_.report().warnings.push_back(fmt::format(
          "{} of the rows begin with # and were taken for comments, from line {}; if they are jobs, put "
          "their "
          "first cell in quotes",
          table_.commented_rows(), first_commented_row(bytes, header_line, table_.header().size())));
    if (still_running_ > 0)
      builder_.report().warnings.push_back(
          fmt::format("{} of the jobs were still running when the trace was taken; each runs only for the "
                      "time it had by then",
                      still_running_));
    return std::move(builder_).finish(
        title(TraceField::partition),
        {.submissions = took_time_unit(TraceField::submit),
         .lengths = took_time_unit(TraceField::duration) || took_time_unit(TraceField::end)});
  }

 private:
  bool has(TraceField field) const { return columns_[field].has_value(); }
  std::string title(TraceField field) const { return has(field) ? table_.header()[*columns_[field]] : ""; }
  std::string text(TraceField field) const { return has(field) ? table_.text(*columns_[field]) : ""; }
  std::optional<Time> instant(TraceField field) {
    return has(field) ? times_.instant(*columns_[field]) : std::nullopt;
  }
  std::optional<Time> length(TraceField field) {
    return has(field) ? times_.length(*columns_[field]) : std::nullopt;
  }
  bool took_time_unit(TraceField field) const {
    return has(field) && times_.took_time_unit(*columns_[field]);
  }

  void require_columns() {
    if (sacct_) {
      job_id_ = table_.column("JobID") ? table_.column("JobID") : table_.column("JobIDRaw");
      if (!job_id_ || !has(TraceField::gpus))
        throw InputError(
            table_.place(),
            fmt::format("this sacct export lacks {}; export with `sacct -P --format="
                        "JobID,Partition,State,Submit,Start,End,ElapsedRaw,TimelimitRaw,AllocTRES`",
                        job_id_ ? "AllocTRES" : "JobID"));
    }
    if (!has(TraceField::gpus)) throw missing_column(table_, TraceField::gpus, "a job's GPUs");
    if (!has(TraceField::submit) && !options_.submit_all_at_start)
      throw missing_column(table_, TraceField::submit, "the time of submission");
    if (length_ == TraceLength::iterations) {
      if (!has(TraceField::iterations))
        throw missing_column(table_, TraceField::iterations, "the count that `length: iterations` needs");
    } else if (!has(TraceField::duration) && !(has(TraceField::start) && has(TraceField::end))) {
      throw missing_column(table_, TraceField::duration, "a job's duration, or both its start and its end");
    }
  }

  /// A filter's key is a column of the file, or else one of our fields.
  void find_filter_columns() {
    for (const auto& [key, values] : options_.filter) {
      std::optional<size_t> column = table_.column(key);
      if (const std::optional<TraceField> field = field_called(key); field && !column)
        column = columns_[*field];
      if (!column && !(key == "gpu_type" && gpus_in_list_))
        throw InputError(table_.place(), fmt::format("`filter` names '{}', but the header has: {}", key,
                                                     table_.describe_header()));
      filters_.emplace_back(key, column);
    }
  }

  void describe() {
    TraceReport& report = builder_.report();
    report.format = sacct_ ? "sacct" : "csv";
    const auto tell = [&](TraceField field, const std::string& source) {
      if (!source.empty()) report.columns.push_back({name_of(field), source});
    };
    const auto difference = [&](TraceField later, TraceField earlier, TraceField otherwise) {
      if (!has(later) || !has(earlier)) return title(otherwise);
      return title(later) + " - " + title(earlier) + (has(otherwise) ? ", else " + title(otherwise) : "");
    };
    for (const TraceField field : {TraceField::name, TraceField::gpus, TraceField::submit})
      tell(field, title(field));
    tell(TraceField::duration, own_duration_first_
                                   ? title(TraceField::duration)
                                   : difference(TraceField::end, TraceField::start, TraceField::duration));
    tell(TraceField::wait, options_.columns.contains("wait")
                               ? title(TraceField::wait)
                               : difference(TraceField::start, TraceField::submit, TraceField::wait));
    if (length_ == TraceLength::iterations) tell(TraceField::iterations, title(TraceField::iterations));
    for (const TraceField field :
         {TraceField::model, TraceField::time_limit, TraceField::group, TraceField::partition,
          TraceField::gpu_type, TraceField::tensor, TraceField::pipeline, TraceField::virtual_stages,
          TraceField::expert, TraceField::zero, TraceField::global_batch, TraceField::micro_batch,
          TraceField::context, TraceField::precision, TraceField::recompute})
      tell(field, title(field));
  }

  bool passes_filter() {
    bool passes = true;
    for (const auto& [key, column] : filters_)
      passes &= builder_.filter_keeps(key, column ? table_.cell(*column) : gpus().type);
    return passes;
  }

  /// A count from 0 to `most`; 0 if the cell has no value.
  double count(TraceField field, double most) const {
    const size_t column = *columns_[field];
    if (is_missing(table_.cell(column))) return 0;
    const double value = table_.number(column);
    if (value < 0 || value > most)
      throw table_.bad_cell(column, fmt::format("is not between 0 and {:.0f}; correct it", most));
    return value;
  }

  SlurmGpus gpus() const {
    const size_t column = *columns_[TraceField::gpus];
    SlurmGpus found;
    if (!gpus_in_list_) {
      found.count = static_cast<uint64_t>(std::ceil(count(TraceField::gpus, max_gpus)));
    } else if (!is_missing(table_.cell(column))) {
      const std::optional<SlurmGpus> listed = slurm_gpus(table_.text(column));
      if (!listed || listed->count > static_cast<uint64_t>(max_gpus) || table_.cell(column).ends_with('+'))
        throw table_.bad_cell(
            column, "is not a whole list of resources, such as cpu=8,gres/gpu=2; export with `sacct -P`");
      found = *listed;
    }
    if (has(TraceField::gpu_type)) found.type = text(TraceField::gpu_type);
    return found;
  }

  uint64_t whole_count(TraceField field, double most) const {
    const double value = count(field, most);
    if (value != std::floor(value))
      throw table_.bad_cell(*columns_[field], "is not a whole number; round it");
    return static_cast<uint64_t>(value);
  }

  std::optional<bool> is_fp8() const {
    if (!has(TraceField::precision)) return {};
    const std::string word = absl::AsciiStrToLower(text(TraceField::precision));
    if (is_missing(word)) return {};
    if (word != "bf16" && word != "fp8")
      throw table_.bad_cell(*columns_[TraceField::precision],
                            "is not bf16 or fp8; correct it, or leave it empty");
    return word == "fp8";
  }

  std::optional<RowRecompute> recompute() const {
    if (!has(TraceField::recompute)) return {};
    const std::string word = absl::AsciiStrToLower(text(TraceField::recompute));
    const auto is_among = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::count(words, word) > 0;
    };
    // In this column "none" is an answer, and not a missing value.
    if (is_among({"false", "no", "off", "0", "none"})) return RowRecompute::none;
    if (is_among({"true", "yes", "on", "1", "full"})) return RowRecompute::full;
    if (word == "selective") return RowRecompute::selective;
    if (is_missing(word)) return {};
    throw table_.bad_cell(*columns_[TraceField::recompute],
                          "is not true, false or selective; correct it, or leave it empty");
  }

  RowLayout layout() const {
    const auto cell = [this](TraceField field) -> std::optional<uint32_t> {
      if (!has(field) || is_missing(table_.cell(*columns_[field]))) return {};
      const uint64_t value = whole_count(field, field == TraceField::zero ? max_zero : max_width);
      if (value == 0 && field != TraceField::zero)
        throw table_.bad_cell(*columns_[field], "is below 1; correct it, or leave it empty");
      return static_cast<uint32_t>(value);
    };
    return {cell(TraceField::tensor),
            cell(TraceField::pipeline),
            cell(TraceField::virtual_stages),
            cell(TraceField::expert),
            cell(TraceField::zero),
            cell(TraceField::global_batch),
            cell(TraceField::micro_batch),
            cell(TraceField::context),
            is_fp8(),
            recompute()};
  }

  void read_row() {
    const SlurmGpus held = gpus();
    const std::optional<Time> submit = has(TraceField::submit) ? instant(TraceField::submit) : Time();
    const std::optional<Time> start = instant(TraceField::start);
    const std::optional<Time> end = instant(TraceField::end);
    TraceRow row{.line = table_.place().line, .gpus = static_cast<uint32_t>(held.count)};
    row.duration =
        start && end && !own_duration_first_ ? *end - *start : length(TraceField::duration).value_or(Time());
    if (length_ == TraceLength::iterations)
      row.iterations = whole_count(TraceField::iterations, max_iterations);

    const bool timed = length_ != TraceLength::iterations;
    if (timed && row.duration == Time() && has(TraceField::start) && !start)
      return builder_.skip("never started");
    if (row.gpus == 0) return builder_.skip("no GPU");
    if (timed && row.duration < Time()) return builder_.skip("ends before it starts");
    if (timed && row.duration == Time())
      return builder_.skip(start && has(TraceField::end) && !end ? "no end" : "no duration");
    if (!timed && row.iterations == 0) return builder_.skip("no iterations");
    if (!submit) return builder_.skip("no submission time");

    row.submit = *submit;
    row.name = text(TraceField::name);
    row.model = text(TraceField::model);
    row.group = text(TraceField::group);
    row.layout = layout();
    row.time_limit = length(TraceField::time_limit);
    if (row.time_limit == Time()) row.time_limit.reset();  // Slurm's way to ask for no limit.
    const bool waited_until_start = start && has(TraceField::submit) && !options_.columns.contains("wait");
    row.recorded_wait = waited_until_start ? std::max(*start - *submit, Time()) : length(TraceField::wait);
    if (timed && start && has(TraceField::end) && !end) ++still_running_;
    builder_.add(std::move(row), text(TraceField::partition), held.type);
  }

  const TraceOptions& options_;
  CsvReader table_;
  Columns columns_;
  bool gpus_in_list_;
  bool sacct_;
  TimeCells times_;
  TraceBuilder builder_;
  TraceLength length_;
  bool own_duration_first_;
  std::optional<size_t> job_id_;  ///< In sacct's output, where a dot marks a job's step.
  /// Each key with its column; none for the GPU type within a list of resources.
  std::vector<std::pair<std::string, std::optional<size_t>>> filters_;
  uint64_t still_running_ = 0;
};

}  // namespace

Trace read_table_trace(std::string_view bytes, const std::string& file, const TraceOptions& options) {
  return TableTrace(bytes, file, options).read(bytes);
}

}  // namespace trainyard
