#pragma once

#include "actors/nodes/errors.hpp"

namespace trainyard::nodes {

/// A message as it travels.
template <class Content>
struct Checked {
  uint32_t checksum = 0;
  Content content;
};

/// The checksum of all that has gone one way over a connection, so a lost message shows as well as a damaged
/// one. Each end keeps its own.
class RunningChecksum {
 public:
  template <class Content>
  Checked<Content> sign(Content content) {
    add(content);
    return {sum_, std::move(content)};
  }

  /// Throws MalformedMessage unless `message` is the next that the other end has signed.
  template <class Content>
  Content verify(Checked<Content>& message) {
    add(message.content);
    expect(message.checksum == sum_, "its checksum is wrong");
    return std::move(message.content);
  }

  /// The size of all those messages.
  uint64_t bytes() const { return bytes_; }

 private:
  /// For SessionRequest, SessionResponse, OrderBatch and ReportBatch.
  template <class Content>
  void add(Content& content);

  uint32_t sum_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace trainyard::nodes
