#pragma once

#include <span>
#include <vector>

#include "network/flow/link_table.hpp"

namespace trainyard::flow {

/// Shares links among fluids. A link's queue is the shortest at which its fluids fit, and each priority gets
/// what the higher ones leave. Queues are kept from one change to the next, and a change spreads only as far
/// as it makes some queue wrong.
class Sharing {
 public:
  Sharing(const LinkTable& links, uint32_t slots) : links_(links), slots_(slots) {}

  /// Puts the stream's present phase on its links, behind the queues that it finds there.
  void add(Stream& stream);
  void remove(Stream& stream);

  /// Whether all queues fit.
  bool is_settled() const { return unsettled_.empty(); }

  /// Fits them, and returns the streams whose claims may have a new duration. No link is then asked for more
  /// than it carries. The result is valid until the next call.
  std::span<Stream* const> settle();

  /// For a link that has lost its last user.
  void forget(LinkNumber link);

  /// Moves here what `other` has of `streams` and of the links that move.
  void take_over(Sharing& other, std::span<Stream* const> streams, const Renumbering& links);

 private:
  struct Use {
    Stream* stream = nullptr;
    const Phase::Load* load = nullptr;
    double busy = 0;  ///< The link's time for the whole phase.
    double queue =
        0;  ///< As a delay. It is the same for all of one priority, and infinite if they are starved.
    uint32_t priority = 0;
    bool is_shared = false;  ///< Whether the link is among its claim's `shared_links`.
  };
  struct Port {
    std::vector<Use> uses;  ///< By priority.
    uint64_t settling = 0;  ///< The last in which it was fitted,
    uint32_t fits = 0;      ///< and how often.
    bool is_unsettled = false;
  };

  void unsettle(LinkNumber link);
  void fit(LinkNumber link);
  void fit_level(std::span<Use> level, double free);
  void set_queue(std::span<Use> level, double queue);
  void take_new_pace(Stream& stream, LinkNumber fitted);
  static double utilisation(std::span<const Use> level);

  const LinkTable& links_;
  double slots_;
  std::vector<Port> ports_;  ///< By link.
  std::vector<LinkNumber> unsettled_;
  uint64_t settlings_ = 0;
  std::vector<Stream*> changed_;
  std::vector<Response> responses_;
};

}  // namespace trainyard::flow
