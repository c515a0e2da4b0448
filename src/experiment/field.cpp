#include "experiment/field.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "experiment/wording.hpp"

namespace trainyard {
namespace {

/// The fix for a habit from spreadsheets or other languages that `text` shows; mostly empty.
std::string_view fix_for_habit(std::string_view text) {
  if (text.ends_with(',') || text.ends_with(';')) return "; remove the last character";
  if (text.find(" //") != std::string_view::npos || text.find('#') != std::string_view::npos)
    return "; a comment begins with a space and #";
  if (text.find_first_not_of("0123456789.") == text.find(',') && text.find(',') != std::string_view::npos)
    return "; write decimals with a point, no thousands separators, and a list in brackets";
  if (text == "None") return "; write null for no value";
  return {};
}

}  // namespace

std::string Field::key_of(std::string_view child) const {
  return key_.empty() ? std::string(child) : fmt::format("{}.{}", key_, child);
}

Field Field::operator[](std::string_view key) const {
  if (const Value::Entry* entry = value_.find(key)) return child(*entry);
  if (const size_t dot = key.find('.'); dot != std::string_view::npos)
    return (*this)[key.substr(0, dot)][key.substr(dot + 1)];
  return {Value(), key_of(key), origin_};
}

Field Field::child(const Value::Entry& entry) const {
  return {entry.value, key_of(entry.key), entry.origin};
}

Field Field::item(size_t index) const {
  if (index >= value_.items().size()) return {Value(), key_of(std::to_string(index)), origin_};
  const Value& found = value_.items()[index];
  const Value::Entry* name = found.find("name");
  const bool named = name != nullptr && !name->value.text().empty();
  return {found, key_of(named ? name->value.text() : std::to_string(index)), found.origin()};
}

const std::string& Field::text(std::string_view expected) const {
  if (!value_.is_scalar()) refuse_as_not(expected);
  return value_.text();
}

FilePath Field::file() const {
  const std::string& written = text("a path");
  if (written.empty() || written.find('\0') != std::string::npos) refuse_as_not("a path");
  // ".." stays: taking it out would change the meaning of a path through a symbolic link.
  const auto& source = value_.origin().source;
  return {(std::filesystem::path(source ? source->directory : "/") / written).string(), place()};
}

std::string Field::describe(std::string_view message) const {
  const std::string where = place().describe();
  return fmt::format("{}{}{}{}{}", where, where.empty() ? "" : ": ", key_, key_.empty() ? "" : ": ", message);
}

void Field::refuse(std::string_view message) const {
  throw InputError({}, describe(message));
}

void Field::refuse_as_not(std::string_view expected) const {
  std::string found = "nothing";
  if (value_.is_scalar()) found = quote(value_.text());
  if (value_.is_list()) found = "a list";
  if (value_.is_map()) found = "a map";
  refuse(fmt::format("expected {}, not {}{}", expected, found, fix_for_habit(value_.text())));
}

}  // namespace trainyard
