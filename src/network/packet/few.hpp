#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace trainyard::packet {

/// A fixed list that mostly has one value, which is then read without following a pointer.
template <class Value>
class Few {
 public:
  Few() = default;
  explicit Few(std::span<const Value> values) : size_(values.size()) {
    if (size_ > 0) first_ = values.front();
    if (size_ > 1) rest_ = std::make_unique<std::vector<Value>>(values.begin() + 1, values.end());
  }

  bool empty() const { return size_ == 0; }

  template <class Function>
  [[gnu::always_inline]] void for_each(Function visit) const {
    if (size_ == 0) return;
    visit(first_);
    if (size_ > 1)
      for (const Value& value : *rest_) visit(value);
  }

 private:
  std::unique_ptr<std::vector<Value>> rest_;
  Value first_{};
  uint32_t size_ = 0;
};

}  // namespace trainyard::packet
