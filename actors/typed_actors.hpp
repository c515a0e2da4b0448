#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/typed_actor.hpp>

namespace trainyard {

/// The interface of an actor that takes these messages, and answers none directly.
template <class... Messages>
using ActorOf = caf::typed_actor<caf::reacts_to<Messages>...>;

/// A message between actors of one process. CAF needs no `inspect` for it, and it may hold pointers.
template <class Content>
struct InProcess {
  Content content;
};

}  // namespace trainyard

template <class Content>
struct caf::allowed_unsafe_message_type<trainyard::InProcess<Content>> : std::true_type {};
