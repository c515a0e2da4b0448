#include "collectives/library.hpp"

#include <gtest/gtest.h>

#include <map>

namespace trainyard {
namespace {

/// NVLink moves a gigabyte in 10 ms, and a card in 100 ms; packets are all payload to a part in a thousand.
Settings machines(Library library) {
  Settings settings;
  settings.cluster.intra_worker = {Bandwidth::gbps(800), Time::us(1), Time::us(5)};
  settings.cluster.link.bandwidth = Bandwidth::gbps(80);
  settings.network.mtu = 100'000;
  settings.collective.library = library;
  return settings;
}

constexpr GroupShape one_machine{8, 8};
constexpr GroupShape two_machines{16, 8, 2, 8};

TEST(PlainLibrary, TakesALatencyAndAShareForEachStep) {
  const Settings settings = machines(Library::plain);
  const CollectiveLibrary library(settings, "ring");
  EXPECT_EQ(library.time(Operation::all_reduce, one_machine, 8e5).alone(), Time::us(1 + 1) * 14);
  EXPECT_EQ(library.time(Operation::all_gather, one_machine, 8e5).alone(), Time::us(1 + 1) * 7);
  EXPECT_EQ(library.time(Operation::all_to_all, one_machine, 8e5).alone(), Time::us(1 + 7));
}

TEST(NcclLibrary, TheSmallestTakeTheStartupAndTheHops) {
  const Settings settings = machines(Library::nccl);
  const CollectiveLibrary library(settings, "ring");
  EXPECT_NEAR(library.time(Operation::all_reduce, one_machine, 4).alone().seconds(), (5 + 14) * 1e-6, 1e-9);
  EXPECT_NEAR(library.time(Operation::all_gather, one_machine, 4).alone().seconds(), (5 + 7) * 1e-6, 1e-9);
  // Of a ring's 30 hops, two cross the network.
  EXPECT_NEAR(library.time(Operation::all_reduce, two_machines, 4).lead.seconds(), (5 + 28 + 2 * 2.7) * 1e-6,
              1e-9);
}

TEST(NcclLibrary, SharpSendsTheBufferOnceAndAnEighth) {
  Settings settings = machines(Library::nccl);
  settings.cluster.intra_worker.sharp_efficiency = 0.75;
  const CollectiveLibrary library(settings, "auto");
  EXPECT_NEAR(library.time(Operation::all_reduce, one_machine, 1e11).alone().seconds(), 1.125 / 0.75, 1e-3);
}

TEST(NcclLibrary, ARingCountsGpusAndThePlainOneWorkers) {
  const auto on_cards = [](Library kind) {
    const Settings settings = machines(kind);
    return CollectiveLibrary(settings, "ring")
        .time(Operation::all_reduce, two_machines, 8e10)
        .network.seconds();
  };
  EXPECT_NEAR(on_cards(Library::nccl), 2 * 15.0 / 16, 0.01);
  EXPECT_NEAR(on_cards(Library::plain), 2 * 1.0 / 2, 0.01);
}

TEST(NcclLibrary, ManyMachinesTakeATreeForSmallBuffersAndARingForLarge) {
  const Settings settings = machines(Library::nccl);
  const auto is_tree = [&](const char* algorithm, double bytes) {
    return CollectiveLibrary(settings, algorithm)
        .chooses_tree({512, 8, 64, 8}, std::map<double, uint64_t>{{bytes, 1}});
  };
  EXPECT_TRUE(is_tree("auto", 1e4));
  EXPECT_FALSE(is_tree("auto", 1e11));
  EXPECT_FALSE(is_tree("ring", 1e4));
  EXPECT_TRUE(is_tree("tree", 1e11));
}

TEST(NcclLibrary, TheIdealNetworkAddsNothing) {
  Settings settings = machines(Library::nccl);
  settings.network.model = NetworkModel::ideal;
  const CollectiveTime time =
      CollectiveLibrary(settings, "ring").time(Operation::all_reduce, two_machines, 4);
  EXPECT_NEAR(time.alone().seconds(), (5 + 28) * 1e-6, 1e-9);
}

}  // namespace
}  // namespace trainyard
