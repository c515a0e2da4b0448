#include "workload/resample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/draws.hpp"
#include "experiment/wording.hpp"

namespace trainyard {

std::vector<TraceRow> resampled(const std::vector<TraceRow>& rows, const TraceSettings& settings,
                                uint64_t seed, const Field& written) {
  const Draws draws(seed, Purpose::resampling);
  std::vector<TraceRow> drawn;
  const Time span = settings.submit_all_at_start ? Time() : rows.back().submit;
  if (span == Time()) {
    for (uint64_t place = 0; place < rows.size(); ++place)
      drawn.push_back(rows[draws.below(rows.size(), {place})]);
    return drawn;
  }

  const Time block = settings.resample_block.value_or(std::min(Time::s(86'400), (span + Time::ps(9)) / 10));
  const Time::Ticks count = (span.ticks() - 1) / block.ticks() + 1;
  if (count < 2)
    written["resample_block"].refuse(
        "the whole trace fits in one block, so no draw would differ; shorten it");
  if (count > max_trace_jobs)
    written["resample_block"].refuse(fmt::format(
        "the trace would have more than the limit of {}; lengthen it", counted(max_trace_jobs, "block")));
  const auto blocks = static_cast<uint64_t>(count);
  const auto first_row = [&](uint64_t number) {
    return number == blocks ? rows.end()
                            : std::ranges::lower_bound(rows, block * number, {}, &TraceRow::submit);
  };
  // A draw of only empty blocks is repeated.
  for (uint64_t attempt = 0; drawn.empty(); ++attempt)
    for (uint64_t place = 0; place < blocks; ++place) {
      const uint64_t number = draws.below(blocks, {place, attempt});
      for (auto row = first_row(number), end = first_row(number + 1); row != end; ++row)
        drawn.emplace_back(*row).submit += block * place - block * number;
    }
  return drawn;
}

}  // namespace trainyard
