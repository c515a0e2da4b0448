#include "actors/nodes/turns.hpp"

namespace trainyard::nodes {
namespace {

/// Messages that travel as they are, after their place in Message.
template <class... Contents>
struct FlatMessages {
  static_assert((Flat<Contents> && ...));

  static bool encode(Encoder& encoder, const Message& message) {
    return ((std::holds_alternative<Contents>(message) && (encoder(std::get<Contents>(message)), true)) ||
            ...);
  }

  static bool decode(Decoder& decoder, size_t kind, Message& message) {
    return ((kind_of<Contents> == kind && (decoder(message.emplace<Contents>()), true)) || ...);
  }
};

using Travelling = FlatMessages<msg::HandOver, msg::Arrived, msg::Declare, msg::SetPriority, msg::Enrol,
                                msg::Leave, msg::ClosePlan>;

}  // namespace

void members_of(Encoder& encoder, Letter& letter) {
  encoder(letter.stamp, letter.message.index());
  if (const auto* opened = std::get_if<msg::OpenPlan>(&letter.message))
    encoder(opened->communicator, *opened->plan);
  else
    expect(Travelling::encode(encoder, letter.message), "its kind cannot travel");
}

void members_of(Decoder& decoder, Letter& letter) {
  size_t kind = 0;
  decoder(letter.stamp, kind);
  if (kind != kind_of<msg::OpenPlan>)
    return expect(Travelling::decode(decoder, kind, letter.message), "its kind cannot travel");
  auto& opened = letter.message.emplace<msg::OpenPlan>();
  const auto plan = std::make_shared<RoutedPlan>();
  decoder(opened.communicator, *plan);
  opened.plan = plan;
}

}  // namespace trainyard::nodes
