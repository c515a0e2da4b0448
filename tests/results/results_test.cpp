#include <gmock/gmock.h>

#include "results/csv_row.hpp"
#include "results/job_view.hpp"
#include "results/summary.hpp"

namespace trainyard {
namespace {

TEST(CsvRow, NamesStayText) {
  CsvRow row;
  row.text("=1+1").text(" @x").text("a-b").text("say \"hi\", twice").text("-2;=3").text("");
  EXPECT_EQ(row.end(), "'=1+1,' @x,a-b,\"say \"\"hi\"\", twice\",\"'-2;=3\",\n");
  EXPECT_EQ(row.real(std::numeric_limits<double>::infinity()).count({}).seconds(Time::ms(1500)).end(),
            ",,1.500000000\n");
}

/// Fixed-length jobs on ten GPUs.
struct Jobs {
  Jobs() { scenario.settings.cluster = {.racks = 1, .workers_per_rack = 1, .gpus_per_worker = 10}; }

  void add(const std::string& group, uint32_t gpus, int submit, int start, int finish, int solo) {
    scenario.jobs.push_back({.group = group, .gpus = gpus, .submit = Time::s(submit)});
    JobRecord& record = outcome.jobs.emplace_back();
    record.started = true;
    record.start = Time::s(start);
    record.finish = Time::s(finish);
    record.held = Time::s(finish - start);
    record.solo = Time::s(solo);
  }

  Scenario scenario;
  Outcome outcome;
};

TEST(Summary, FiguresByHand) {
  Jobs jobs;
  jobs.add("a", 6, 100, 100, 110, 10);
  jobs.add("b", 8, 102, 110, 140, 10);
  jobs.scenario.jobs.push_back({.group = "c", .gpus = 99, .submit = Time::s(500), .rejected = true});
  jobs.outcome.jobs.emplace_back();
  const Summary summary = summarize(jobs.scenario, jobs.outcome, 7);
  EXPECT_EQ(summary["jobs_completed"], 2);
  EXPECT_EQ(summary["jobs_rejected"], 1);
  EXPECT_EQ(summary["jobs_skipped"], 7);
  EXPECT_EQ(summary["makespan_s"], 40);
  EXPECT_EQ(summary["mean_jct_s"], (10 + 38) / 2);
  EXPECT_EQ(summary["mean_wait_s"], 4);
  EXPECT_EQ(summary["gpu_hours"], (6 * 10 + 8 * 30) / 3600.0);
  EXPECT_EQ(summary["gpu_utilization"], 300.0 / (10 * 40));
  EXPECT_EQ(summary["jain_index"], 0.8);  // slowdowns 1 and 3: 4^2 / (2 * 10)
  EXPECT_EQ(summary["mean_iteration_s"], std::nullopt);
  EXPECT_EQ(find_figure(summary.groups.at("b"), "mean_jct_s")->value, 38);
  EXPECT_EQ(find_figure(summary.groups.at("c"), "mean_jct_s")->value, std::nullopt);
}

TEST(Summary, PercentilesAreByNearestRank) {
  Jobs jobs;
  for (int length = 200; length > 0; --length) jobs.add("", 1, 0, 0, length, length);
  const Summary summary = summarize(jobs.scenario, jobs.outcome, 0);
  EXPECT_EQ(summary["median_jct_s"], 100);
  EXPECT_EQ(summary["p99_jct_s"], 198);
}

class KnownRecipe : public Recipe {
  Time ideal_time(uint64_t /*iterations*/) const override { return {}; }
  Deployment deploy(const Allocation& /*allocation*/, const JobContext& /*context*/) const override {
    return {};
  }
  std::vector<CommunicatorTraffic> traffic(const Allocation&, const CollectiveLibrary&) const override {
    return {};
  }
  RecipeFacts facts() const override {
    return {.flops_per_iteration = 800e12,
            .model_flops_per_iteration = 600e12,
            .peak_flops_per_gpu = 300e12,
            .tokens_per_iteration = 1000};
  }
};

TEST(JobView, ThroughputCountsOnlyTheTimeOnGpus) {
  // Five iterations in ten seconds on four GPUs, with as long again preempted.
  const Job job{.recipe = std::make_shared<KnownRecipe>(), .gpus = 4};
  const JobRecord record{.started = true, .finish = Time::s(20), .held = Time::s(10), .iterations = 5};
  const JobView view(job, record);
  EXPECT_EQ(view.tokens_per_second(), 500);
  EXPECT_EQ(view.tflops_per_gpu(), 100);
  EXPECT_EQ(view.mfu(), 0.25);
}

}  // namespace
}  // namespace trainyard
