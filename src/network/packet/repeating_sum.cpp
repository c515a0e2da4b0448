#include "network/packet/repeating_sum.hpp"

#include "network/packet/exit.hpp"

namespace trainyard::packet {

void RepeatingSum::handle(const Event& event) {
  using Verdict = SwitchMemory::Verdict;
  auto [now, step, packet] = event;
  if (step == result_) return keep_and_send_down(now, packet);
  const auto child =
      static_cast<uint32_t>(std::ranges::lower_bound(contributions_, step) - contributions_.begin());
  const std::span<const Exit> exits = result_->exits();
  const bool is_root = exits.size() == contributions_.size();
  const Verdict verdict = memory_.contribute(child, packet);
  const bool is_new = verdict == Verdict::counted || verdict == Verdict::completes;
  if (is_new) ++accepted_;
  packet = packet.as_repeat(!is_new);
  if (verdict == Verdict::answered)
    take_exit(exits[child], now, packet);
  else if (verdict == Verdict::completes && is_root)
    keep_and_send_down(now, packet);
  else if (verdict == Verdict::completes || verdict == Verdict::pending)
    take_exit(exits.back(), now, packet);
}

void RepeatingSum::keep_and_send_down(Tick now, Packet packet) {
  if (!memory_.keep_result(packet)) return;
  packet = packet.as_repeat(false);
  for (const Exit& exit : result_->exits().first(contributions_.size())) take_exit(exit, now, packet);
}

}  // namespace trainyard::packet
