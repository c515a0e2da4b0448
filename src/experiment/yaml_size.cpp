#include "experiment/yaml_size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "experiment/limits.hpp"
#include "experiment/wording.hpp"

namespace trainyard {
namespace {

constexpr size_t none = std::string_view::npos;

bool is_punctuation(char letter) {
  return letter == ',' || letter == '[' || letter == ']' || letter == '{' || letter == '}';
}

/// Follows a document's lists, maps and anchors, and steps over its scalars.
class Scan {
 public:
  Scan(std::string_view text, const Place& start) : text_(text), start_(start) {}

  YamlScan run() {
    while (skip_to_token() && (in_brackets() ? read_in_brackets() : read_in_block())) {
      if (size_.values > limits::yaml_values) throw too_many_values(place_of(token_));
      if (held_since_ != none) check_length(held_since_);
    }
    return {size_, std::move(gaps_)};
  }

 private:
  /// A list or map that has not ended.
  struct Open {
    bool is_map = false;
    size_t column = none;  ///< None for a bracket.
    size_t anchor = none;
    size_t values_before = 0;
    size_t depth = 0;  ///< Of its deepest value.
    size_t items = 0;
    size_t begin = 0;
  };

  /// What the last token lets the next one be.
  enum class After : uint8_t { other, comma, colon, closing };

  char letter(size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  bool is_blank(size_t at) const {
    const char here = letter(at);
    return here == ' ' || here == '\n' || here == '\t' || (here == '\r' && letter(at + 1) == '\n');
  }

  size_t end_of_line(size_t at) const { return std::min(text_.find('\n', at), text_.size()); }
  bool in_brackets() const { return !open_.empty() && open_.back().column == none; }
  bool is_sign(char sign) const { return text_[at_] == sign && is_blank(at_ + 1); }

  Place place_of(size_t at) const {
    const auto breaks = static_cast<int>(std::ranges::count(text_.substr(0, at), '\n'));
    return {start_.file, start_.line == 0 ? 0 : start_.line + breaks};
  }

  void check_length(size_t begin) const {
    if (at_ - begin > limits::yaml_bracket_bytes) throw value_too_long(place_of(begin));
  }

  bool skip_to_token() {
    constexpr size_t long_gap = 4096;
    const size_t from = at_;
    while (at_ < text_.size() && (is_blank(at_) || text_[at_] == '#')) {
      if (text_[at_] == '\n' && !in_brackets()) {
        line_ = at_ + 1;
        starts_line_ = true;
      }
      at_ = text_[at_] == '#' ? end_of_line(at_) : at_ + 1;
    }
    if (at_ - from >= long_gap) gaps_.push_back(text_.substr(from, at_ - from));
    token_ = at_;
    return at_ < text_.size();
  }

  /// This and `read_in_brackets` read one token, and are false at what is better left to the parser.
  bool read_in_block() {
    const size_t column = at_ - line_;
    const bool starts_line = std::exchange(starts_line_, false);
    if (starts_line) begin_line(column);
    const After after = std::exchange(after_, After::other);
    if (column == 0 && (text_.substr(at_, 3) == "---" || text_[at_] == '%')) {
      at_ = text_[at_] == '%' ? end_of_line(at_) : at_ + 3;
    } else if (is_sign('-')) {
      enter_block(false, column, 1);
      if (++open_.back().items > limits::yaml_list_items)
        throw InputError(
            place_of(token_),
            fmt::format("this list is longer than the limit of {}; merge layers into buckets, or "
                        "put jobs in a trace",
                        counted(limits::yaml_list_items, "item")));
    } else if (is_sign('?')) {
      enter_block(true, column, 2);
    } else if (is_sign(':')) {
      if (after == After::colon) return false;
      enter_block(true, std::min(key_column_, column), key_column_ == none ? 0 : 2);
      after_ = starts_line ? After::other : After::colon;
    } else {
      key_column_ = std::min(key_column_, column);
      return read_value(after);
    }
    return true;
  }

  void begin_line(size_t column) {
    while (!open_.empty() && (open_.back().column > column ||
                              (open_.back().column == column && !open_.back().is_map && !is_sign('-'))))
      close();
    anchor_above_ = std::exchange(anchor_, none);
    key_column_ = none;
    after_ = After::other;
  }

  /// Reads the sign of an entry that holds so many `values`.
  void enter_block(bool is_map, size_t column, size_t values) {
    if (open_.empty() || open_.back().column != column || open_.back().is_map != is_map)
      open(is_map, column, anchor_above_);
    size_.values += values;
    anchor_ = anchor_above_ = key_column_ = none;
    ++at_;
  }

  bool read_in_brackets() {
    const After after = std::exchange(after_, After::other);
    const char sign = text_[at_];
    const bool is_map = open_.back().is_map;
    if (is_sign('-')) return false;
    if (after == After::comma && sign != ']' && sign != '}') size_.values += is_map ? 2 : 1;
    if (sign == ']' || sign == '}') {
      close();
      after_ = After::closing;
    } else if (sign == ',') {
      after_ = After::comma;
    } else if (sign == ':' && (after == After::closing || ends_word(at_ + 1))) {
      if (!is_map) size_.values += 2;
      after_ = After::colon;
    } else if (!is_sign('?')) {
      return read_value(after);
    }
    anchor_ = none;
    ++at_;
    return true;
  }

  /// Or its anchor or tag.
  bool read_value(After after) {
    const char sign = text_[at_];
    if (sign == '&' || sign == '!') {
      const std::string_view name = read_name();
      // The parser may end an unusual tag earlier.
      if (sign == '!' && name.find_first_not_of("!abcdefghijklmnopqrstuvwxyz") != none) return false;
      if (sign == '&') {
        anchor_ = names_[name] = anchored_.size();
        anchored_.emplace_back();
      }
      if (after == After::colon) after_ = after;
      return true;
    }
    if (sign == '[' || sign == '{') {
      // The parser holds back a bracket that could still turn out to be a key.
      if (after != After::colon) held_since_ = std::min(held_since_, at_);
      open(sign == '{', none, anchor_ != none ? anchor_ : anchor_above_);
      anchor_above_ = none;
      after_ = After::comma;
      ++at_;
    } else if (sign == '*') {
      const auto known = names_.find(read_name());
      if (known == names_.end()) return false;
      size_.values += anchored_[known->second].values - 1;
      note_depth(anchored_[known->second].depth);
    } else if (is_punctuation(sign)) {
      return false;
    } else {
      const size_t extra = extra_values_of(read_scalar());
      size_.values += extra;
      if (anchor_ != none) anchored_[anchor_].values += extra;
    }
    anchor_ = none;
    return true;
  }

  bool ends_word(size_t at) const { return is_blank(at) || is_punctuation(letter(at)); }

  std::string_view read_name() {
    while (!ends_word(at_)) ++at_;
    return text_.substr(token_ + 1, at_ - token_ - 1);
  }

  /// Returns as much of its start as surely stands for itself.
  std::string_view read_scalar() {
    const char sign = text_[at_];
    const bool quoted = sign == '"' || sign == '\'';
    const bool literal = (sign == '|' || sign == '>') && !in_brackets();
    quoted ? skip_quoted(sign) : literal ? skip_deeper_lines(true) : skip_plain();
    check_length(token_);
    std::string_view start = text_.substr(token_, at_ - token_);
    if (!quoted && !literal && !in_brackets() && letter(at_) != ':') skip_deeper_lines(false);
    if (literal || extra_values_of(start) == 0) return {};
    start = start.substr(quoted ? 1 : 0);
    start = start.substr(0, start.find_first_of("\\\"'\n"));
    return start.substr(0, start.find_last_not_of(" \t\r") + 1);
  }

  void skip_quoted(char mark) {
    for (++at_; at_ < text_.size(); ++at_) {
      const bool escapes = mark == '"' ? text_[at_] == '\\' : text_[at_] == mark && letter(at_ + 1) == mark;
      if (escapes)
        ++at_;
      else if (text_[at_] == mark)
        break;
    }
    at_ = std::min(at_ + 1, text_.size());
    after_ = After::closing;
  }

  void skip_plain() {
    const bool bracketed = in_brackets();
    for (++at_; at_ < text_.size(); ++at_) {
      const char next = text_[at_];
      if (bracketed ? is_punctuation(next) : next == '\n') return;
      if (next == ':' && (bracketed ? ends_word(at_ + 1) : is_blank(at_ + 1))) return;
      if (next == '#' && is_blank(at_ - 1)) return;
    }
  }

  /// A scalar goes on through the lines that are indented further than the list or map that it is in.
  void skip_deeper_lines(bool past_comments) {
    for (at_ = end_of_line(at_); at_ < text_.size();) {
      const size_t first = std::min(text_.find_first_not_of(' ', at_ + 1), text_.size());
      if (!open_.empty() && first - at_ - 1 <= open_.back().column && !is_blank(first)) return;
      if (letter(first) == '#' && !past_comments) return;
      at_ = end_of_line(first);
    }
  }

  void open(bool is_map, size_t column, size_t anchor) {
    note_depth(1);
    open_.push_back(
        {.is_map = is_map, .column = column, .anchor = anchor, .values_before = size_.values, .begin = at_});
  }

  void close() {
    const Open done = open_.back();
    open_.pop_back();
    if (done.begin == held_since_) held_since_ = none;
    if (done.anchor != none) anchored_[done.anchor] = {size_.values - done.values_before + 1, done.depth + 1};
    note_depth(done.depth + 1);
  }

  /// Of a value in the innermost list or map.
  void note_depth(size_t depth) {
    if (!open_.empty()) open_.back().depth = std::max(open_.back().depth, depth);
    size_.depth = std::max(size_.depth, open_.size() + depth);
    if (size_.depth > limits::yaml_depth) throw nested_too_deep(place_of(token_));
  }

  std::string_view text_;
  const Place& start_;
  size_t at_ = 0;
  size_t token_ = 0;  ///< Where the present one begins.
  size_t line_ = 0;   ///< The same, for the line; a bracket counts as part of one.
  bool starts_line_ = true;
  After after_ = After::other;
  size_t key_column_ = none;  ///< Of what a colon would make a key.
  size_t held_since_ = none;
  YamlSize size_;
  std::vector<std::string_view> gaps_;
  std::vector<Open> open_;

  std::unordered_map<std::string_view, size_t> names_;  ///< Places in `anchored_`, like the two below.
  std::vector<YamlSize> anchored_;
  size_t anchor_ = none;        ///< Waits for its value.
  size_t anchor_above_ = none;  ///< Ended the line before, so it may name a list or map that begins here.
};

}  // namespace

YamlScan scan_yaml(std::string_view text, const Place& start) {
  return Scan(text, start).run();
}

InputError nested_too_deep(const Place& place) {
  return {place, fmt::format("nested deeper than the limit of {} levels; flatten it", limits::yaml_depth)};
}

InputError too_many_values(const Place& place) {
  return {place, fmt::format("more than the limit of {} values, with aliases spelt out; a large workload "
                             "belongs in a trace",
                             grouped(limits::yaml_values))};
}

InputError value_too_long(const Place& place) {
  return {place, fmt::format("a bracket or value on or after this line is longer than the limit of {} MiB; "
                             "write long lists with an entry to a line",
                             limits::yaml_bracket_bytes >> 20)};
}

}  // namespace trainyard
