#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/detail/invoke_result_visitor.hpp>
#include <caf/detail/type_erased_tuple_view.hpp>
#include <caf/match_case.hpp>

#include "actors/messages.hpp"

// CAF 0.17 gives all of a program's own types one type token, and then finds a behaviour's handler by
// comparing type names, which costs more than most of our handlers do. Here each kind of message gets a token
// of its own.

namespace trainyard {

/// The tokens of CAF's own types have their high bits set.
template <Posted Content>
inline constexpr uint32_t token_of = kind_of<Content>;

/// A message as CAF's behaviours take it.
template <Posted Content>
class Envelope final : public caf::detail::type_erased_tuple_view<Content> {
 public:
  explicit Envelope(Content& inside)
      : caf::detail::type_erased_tuple_view<Content>(inside), content(inside) {}

  uint32_t type_token() const noexcept override { return token_of<Content>; }

  Content& content;
};

/// What a handler takes.
template <class Handler>
using HandledBy =
    std::decay_t<caf::detail::tl_head_t<typename caf::detail::get_callable_trait<Handler>::arg_types>>;

/// Handlers return nothing: they answer through the post office.
class NoReply final : public caf::detail::invoke_result_visitor {
 public:
  void operator()() override {}
  void operator()(caf::error& /*error*/) override {}
  void operator()(caf::message& /*reply*/) override {}
  void operator()(const caf::none_t& /*nothing*/) override {}
};

}  // namespace trainyard

/// These messages are handed over in memory. Those that travel between nodes go inside others.
template <trainyard::Posted Content>
struct caf::allowed_unsafe_message_type<Content> : std::true_type {};

/// A behaviour's case for one of our messages. CAF calls it only for a message with its token.
template <class Handler>
requires trainyard::Posted<trainyard::HandledBy<Handler>>
class caf::trivial_match_case<Handler> : public caf::match_case {
 public:
  using Content = trainyard::HandledBy<Handler>;

  explicit trivial_match_case(Handler handler)
      : match_case(trainyard::token_of<Content>), handler_(std::move(handler)) {}

  result invoke(detail::invoke_result_visitor& /*reply*/, type_erased_tuple& message) override {
    handler_(static_cast<trainyard::Envelope<Content>&>(message).content);
    return match;
  }

 private:
  Handler handler_;
};
