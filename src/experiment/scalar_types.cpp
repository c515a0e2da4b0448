#include <fmt/core.h>

#include <algorithm>

#include "core/utf8.hpp"
#include "experiment/limits.hpp"
#include "experiment/quantities.hpp"
#include "experiment/schema.hpp"
#include "experiment/wording.hpp"

namespace trainyard {
namespace {

/// A scalar that `parse` reads, giving nothing if the text does not fit the shape, and `format` writes.
template <class T, class Parse, class Format>
Type<T> scalar(const Shape& shape, Parse parse, Format format) {
  const auto kind = shape.kind == Shape::Kind::text ? Value::Kind::text : Value::Kind::scalar;
  return {shape,
          [parse, expected = shape.description](const Field& field, T& value) {
            const std::optional<T> parsed = parse(field.text(expected));
            if (!parsed) field.refuse_as_not(expected);
            value = *parsed;
          },
          [kind, format](const T& value) { return Value::leaf(kind, format(value)); }};
}

template <class T>
std::optional<T> within(const std::optional<T>& value, T least, T most) {
  return value && least <= *value && *value <= most ? value : std::nullopt;
}

template <class T>
Type<T> whole(T least, T most) {
  const std::string range = most == std::numeric_limits<uint64_t>::max() ? "" : " to " + grouped(most);
  return scalar<T>(
      {Shape::Kind::whole, fmt::format("a whole number from {}{}", grouped(least), range), least, most},
      [least, most](const std::string& written) -> std::optional<T> {
        const auto number = within<__int128_t>(parse_whole(written), least, most);
        return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
      },
      [](T value) { return std::to_string(value); });
}

}  // namespace

Type<bool> flag() {
  return scalar<bool>(
      {Shape::Kind::flag, "true or false"},
      [](const std::string& written) -> std::optional<bool> {
        const std::string word = lower_case(written);
        if (word == "true" || word == "yes" || word == "on") return true;
        if (word == "false" || word == "no" || word == "off") return false;
        return {};
      },
      [](bool value) { return value ? "true" : "false"; });
}

Type<std::string> text() {
  const auto same = [](const std::string& written) { return written; };
  Type<std::string> type = scalar<std::string>({Shape::Kind::text, "text"}, same, same);
  type.read = [read = type.read](const Field& field, std::string& value) {
    read(field, value);
    if (!is_utf8(value)) field.refuse("this is not UTF-8 text; save the file as UTF-8");
  };
  return type;
}

Type<FilePath> file_path() {
  return {{Shape::Kind::text, "a path"},
          [](const Field& field, FilePath& value) { value = field.file(); },
          [](const FilePath& value) { return Value::leaf(Value::Kind::text, value.path); }};
}

Type<uint32_t> whole32(uint32_t least, uint32_t most) {
  return whole(least, most);
}

Type<uint64_t> whole64(uint64_t least, uint64_t most) {
  return whole(least, most);
}

Type<double> real(double least, double most) {
  return scalar<double>(
      {Shape::Kind::real, fmt::format("a number from {} to {}", least, most), least, most},
      [least, most](const std::string& written) { return within(parse_real(written), least, most); },
      format_real);
}

Type<Time> time_span(Time least, Time most) {
  Type<Time> type = scalar<Time>(
      {Shape::Kind::quantity, fmt::format("a time from {} to {}", format_time(least), format_time(most))},
      [least, most](const std::string& written) { return within(parse_time(written), least, most); },
      format_time);
  type.read = [read = type.read](const Field& field, Time& value) {
    if (field.value().is_scalar() && !parse_time(field.value().text()))
      field.refuse_as_not("a time: a number with ps, ns, us, ms, s, min, h or d");
    read(field, value);
  };
  return type;
}

Type<Bandwidth> bandwidth() {
  Type<Bandwidth> type = scalar<Bandwidth>(
      {Shape::Kind::quantity,
       fmt::format("a bandwidth from {} to {}", format_bandwidth(limits::least_bandwidth),
                   format_bandwidth(limits::bandwidth))},
      [](const std::string& written) {
        const auto rate = parse_bandwidth(written);
        const bool fits =
            rate && within<double>(rate->bits_per_second, limits::least_bandwidth.bits_per_second,
                                   limits::bandwidth.bits_per_second);
        return fits ? rate : std::nullopt;
      },
      format_bandwidth);
  type.read = [read = type.read](const Field& field, Bandwidth& value) {
    if (field.value().is_scalar() && !parse_bandwidth(field.value().text()))
      field.refuse_as_not("a number with a unit that says bits or bytes, such as 100Gbps or 12.5GB/s");
    read(field, value);
  };
  return type;
}

Type<Bytes> byte_size() {
  return scalar<Bytes>({Shape::Kind::quantity, "a size such as 64MiB or 500kB"}, parse_bytes, format_bytes);
}

size_t read_choice(const Field& field, const Shape& shape) {
  const std::string& word = field.text(shape.description);
  const auto found = std::find(shape.choices.begin(), shape.choices.end(), word);
  if (found == shape.choices.end()) field.refuse(unknown_choice("value", word, shape.choices));
  return found - shape.choices.begin();
}

Type<std::string> one_of(std::vector<std::string> words) {
  Type<std::string> type = text();
  type.shape.description = listed(words, "or");
  type.shape.choices = std::move(words);
  type.read = [shape = type.shape](const Field& field, std::string& value) {
    value = shape.choices[read_choice(field, shape)];
  };
  return type;
}

Type<std::string> name_from(const std::string& registry) {
  Type<std::string> type = text();
  type.shape.description = fmt::format("a name from `trainyard list {}`", registry);
  type.shape.registry = registry;
  return type;
}

Type<Field> anything(std::string description) {
  return {{Shape::Kind::anything, std::move(description)},
          [](const Field& field, Field& value) { value = field; },
          [](const Field& value) { return value.value(); }};
}

}  // namespace trainyard
