#include "experiment/quantities.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "experiment/wording.hpp"

namespace trainyard {
namespace {

using Wide = __int128_t;
constexpr Wide huge = Wide{1} << 119;

struct Unit {
  std::string_view name;
  int64_t factor;
};

constexpr int64_t second = 1'000'000'000'000;

/// The units that are written, largest first, in picoseconds.
constexpr std::array<Unit, 8> time_units = {{{"d", 86'400 * second},
                                             {"h", 3600 * second},
                                             {"min", 60 * second},
                                             {"s", second},
                                             {"ms", 1'000'000'000},
                                             {"us", 1'000'000},
                                             {"ns", 1000},
                                             {"ps", 1}}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 13> time_spellings = {
    {{"", "s"},
     {"sec", "s"},
     {"second", "s"},
     {"seconds", "s"},
     {"minute", "min"},
     {"minutes", "min"},
     {"hr", "h"},
     {"hour", "h"},
     {"hours", "h"},
     {"day", "d"},
     {"days", "d"},
     {"\u00b5s", "us"},
     {"\u03bcs", "us"}}};

/// Largest first.
constexpr std::array<Unit, 9> prefixes = {{{"Ti", int64_t{1} << 40},
                                           {"T", 1'000'000'000'000},
                                           {"Gi", 1 << 30},
                                           {"G", 1'000'000'000},
                                           {"Mi", 1 << 20},
                                           {"M", 1'000'000},
                                           {"Ki", 1 << 10},
                                           {"k", 1000},
                                           {"", 1}}};

/// `digits` times ten to the `exponent`, and the text after it. Doubles would lose picoseconds after two
/// hours.
struct Decimal {
  Wide digits = 0;
  int exponent = 0;
  std::string_view unit;

  /// The nearest whole number to this times `factor`.
  Wide times(int64_t factor) const {
    Wide value = digits < 0 ? -digits : digits;
    int power = exponent;
    for (; factor % 10 == 0; factor /= 10) ++power;
    value = value > huge / factor ? huge : value * factor;
    for (; power > 0 && value < huge; --power) value *= 10;
    for (; power < 0 && value > 0; ++power) value = (value + (power == -1 ? 5 : 0)) / 10;
    return (digits < 0 ? -1 : 1) * std::min(value, huge);
  }
};

bool take(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  constexpr Wide most_digits = Wide{1} << 80;
  constexpr size_t longest = 200;
  if (text.size() > longest) return {};
  const bool negative = text.starts_with('-');
  take(text, "+-");
  Decimal number;
  bool any = false;
  for (const bool fraction : {false, true}) {
    if (fraction && !take(text, ".")) break;
    for (; starts_with_digit(text); take(text, "_")) {
      if (number.digits < most_digits)
        number.digits = number.digits * 10 + (text[0] - '0');
      else
        ++number.exponent;
      number.exponent -= fraction ? 1 : 0;
      text.remove_prefix(1);
      any = true;
    }
  }
  if (!any) return {};
  if (take(text, "eE")) {
    take(text, "+");
    int16_t power = 0;
    const auto end = std::from_chars(text.data(), text.data() + text.size(), power);
    if (end.ec != std::errc()) return {};
    text.remove_prefix(end.ptr - text.data());
    number.exponent += power;
  }
  for (const std::string_view space : {" ", "\u00a0", "\u202f"})
    while (text.starts_with(space)) text.remove_prefix(space.size());
  for (; number.digits != 0 && number.digits % 10 == 0; number.digits /= 10) ++number.exponent;
  if (negative) number.digits = -number.digits;
  number.unit = text;
  return number;
}

double times_real(const Decimal& number, int64_t factor) {
  if (number.digits > huge / factor || number.digits < -huge / factor)
    return std::numeric_limits<double>::max();
  return std::strtod(fmt::format("{}e{}", number.digits * factor, number.exponent).c_str(), nullptr);
}

/// The factor of `unit`, if it is a prefix such as "G" followed by `base`.
std::optional<int64_t> prefix_of(std::string_view unit, std::string_view base) {
  if (!unit.ends_with(base)) return {};
  const std::string prefix = lower_case(unit.substr(0, unit.size() - base.size()));
  for (const Unit& known : prefixes)
    if (lower_case(known.name) == prefix) return known.factor;
  return {};
}

}  // namespace

std::optional<__int128_t> parse_whole(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number || !number->unit.empty() || (number->exponent < 0 && number->digits != 0)) return {};
  return number->times(1);
}

std::optional<double> parse_real(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number || !number->unit.empty()) return {};
  const double value = times_real(*number, 1);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<Time> parse_time(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number) return {};
  std::string name = lower_case(number->unit);
  for (const auto& spelling : time_spellings)
    if (name == spelling.first) name = spelling.second;
  for (const Unit& unit : time_units)
    if (unit.name == name) return Time::ps(number->times(unit.factor));
  return {};
}

std::optional<Bandwidth> parse_bandwidth(std::string_view text) {
  constexpr std::array<Unit, 5> bases = {{{"bps", 1}, {"b/s", 1}, {"bit/s", 1}, {"B/s", 8}, {"Bps", 8}}};
  if (const auto number = parse_decimal(text))
    for (const Unit& base : bases)
      if (const auto prefix = prefix_of(number->unit, base.name))
        return Bandwidth{times_real(*number, *prefix * base.factor)};
  return {};
}

std::optional<Bytes> parse_bytes(std::string_view text) {
  const auto number = parse_decimal(text);
  if (!number || number->digits < 0) return {};
  const auto prefix = prefix_of(number->unit, number->unit.empty() ? "" : "B");
  if (!prefix) return {};
  return Bytes{
      static_cast<uint64_t>(std::min<Wide>(number->times(*prefix), std::numeric_limits<uint64_t>::max()))};
}

std::string format_real(double number) {
  return fmt::format("{}", number);
}

std::string format_time(Time time) {
  if (time == Time()) return "0s";
  const Unit& unit = *std::find_if(time_units.begin(), time_units.end(),
                                   [&](const Unit& known) { return time.ticks() % known.factor == 0; });
  return fmt::format("{}{}", time.ticks() / unit.factor, unit.name);
}

std::string format_bandwidth(Bandwidth bandwidth) {
  for (const Unit& prefix : prefixes) {
    const double count = bandwidth.bits_per_second / static_cast<double>(prefix.factor);
    if (count < 1 || prefix.name.ends_with('i')) continue;
    std::string text = fmt::format("{}{}bps", count, prefix.name);
    if (parse_bandwidth(text) == bandwidth) return text;
  }
  return fmt::format("{}bps", bandwidth.bits_per_second);
}

std::string format_bytes(Bytes bytes) {
  if (bytes.count == 0) return "0B";
  const Unit& prefix = *std::find_if(prefixes.begin(), prefixes.end(),
                                     [&](const Unit& known) { return bytes.count % known.factor == 0; });
  return fmt::format("{}{}B", bytes.count / prefix.factor, prefix.name);
}

}  // namespace trainyard
