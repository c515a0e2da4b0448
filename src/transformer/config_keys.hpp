#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/field.hpp"
#include "transformer/families.hpp"

namespace trainyard {

/// Configs switch a part off with null, false, 0 or an empty list.
bool says_something(const Value& value);

/// The keys of a language model's config, over the defaults of its family. A key is asked for in its usual
/// spelling, and found in any.
class ConfigKeys {
 public:
  /// `is_nested` in the config of a multimodal model.
  ConfigKeys(Field config, const Family& family, bool is_nested);

  const Family& family() const { return family_; }

  /// As the config has it, even if that is null, and without the family's default.
  Field written(std::string_view key) const;

  /// A null in the config switches the family's default off.
  Field operator[](std::string_view key) const;

  uint64_t count(std::string_view key, uint64_t most, uint64_t otherwise) const;

  /// Of a part that may be absent, and then 0.
  uint64_t count_or_zero(std::string_view key, uint64_t most) const;

  /// Is 1 if the key is missing, which `refuse_missing` then reports.
  uint64_t required(std::string_view key, uint64_t most);

  bool is_set(std::string_view key, bool otherwise = false) const;

  void refuse_missing() const;

  /// For an inline config.
  void refuse_unknown() const;

  /// A file may have any other key, but not one of ours in disguise, which would silently take its default.
  void refuse_disguised() const;

  /// Every key that an inline config of some family may have; some come twice.
  static std::vector<std::string> all_known();

 private:
  std::vector<std::string_view> spellings(std::string_view key) const;

  Field config_;
  const Family& family_;
  Field defaults_;
  std::vector<std::string> missing_;
};

}  // namespace trainyard
