#include <nlohmann/json.hpp>

#include "cli/print_command.hpp"
#include "experiment/schema.hpp"
#include "session/choices.hpp"
#include "traces/columns.hpp"
#include "transformer/config.hpp"
#include "workload/models.hpp"

// Editors read YAML's scalars in their own ways, so that 1_000 or `yes` may reach the schema as strings. No
// key is required, since a base or a sweep may supply it, and null always asks for the default.

namespace trainyard {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Shape::Kind;

/// What a scalar of this shape looks like as a string.
std::string pattern_of(const Shape& shape) {
  const std::string number = "^[-+]?[0-9.][0-9_.]*([eE][-+]?[0-9]+)?";
  if (shape.kind == Kind::flag) return "^([Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|true|false)$";
  if (shape.kind == Kind::quantity) return number + " *[^0-9 ]*$";
  return number + "$";
}

/// A number or a truth value where `text` spells one.
Json scalar_of(const std::string& text) {
  const Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return parsed.is_number() || parsed.is_boolean() ? parsed : Json(text);
}

class Generator {
 public:
  explicit Generator(const Extensions& extensions) : choices_(all_choices(extensions)) {}

  Json schema_of(const Shape& shape) const {
    Json schema = of_kind(shape);
    if (shape.other_words.empty()) return schema;
    return {{"anyOf", {schema, {{"enum", shape.other_words}}}}};
  }

 private:
  Json of_kind(const Shape& shape) const {
    switch (shape.kind) {
      case Kind::flag:
        return of_scalar("boolean", shape);
      case Kind::whole:
        return of_scalar("integer", shape);
      case Kind::real:
      case Kind::quantity:
        return of_scalar("number", shape);
      case Kind::text:
        return of_text(shape);
      case Kind::list:
        return of_list(shape.parts[0]);
      case Kind::map:
        return of_map(shape.parts[1], shape.parts[0]);
      case Kind::section:
        return of_section(shape);
      case Kind::either:
        return of_either(shape);
      case Kind::anything:
        break;
    }
    return Json::object();
  }

  static Json of_scalar(const char* type, const Shape& shape) {
    Json schema = {{"type", {type, "string", "null"}}, {"pattern", pattern_of(shape)}};
    if (shape.least) schema["minimum"] = *shape.least;
    if (shape.most) schema["maximum"] = *shape.most;
    return schema;
  }

  Json of_text(const Shape& shape) const {
    Json words = Json::array();
    for (const std::string& word : shape.choices) {
      words.push_back(scalar_of(word));
      if (!words.back().is_string()) words.push_back(word);
    }
    for (const Choices& choices : choices_)
      if (choices.plural == shape.registry)
        for (const Choices::Entry& entry : choices.entries) words.push_back(entry.name);
    if (words.empty()) return {{"type", {"string", "number", "boolean", "null"}}};
    words.push_back(nullptr);
    return {{"enum", words}};
  }

  Json of_list(const Shape& item) const {
    Json list = {{"type", Json::array({"array", "null"})}, {"items", schema_of(item)}};
    if (item.kind == Kind::section) return list;
    return {{"anyOf", {list, schema_of(item)}}};
  }

  Json of_map(const Shape& key, const Shape& item) const {
    Json schema = {{"type", Json::array({"object", "null"})}, {"additionalProperties", schema_of(item)}};
    if (key.kind != Kind::text) schema["propertyNames"]["pattern"] = pattern_of(key);
    return schema;
  }

  Json of_section(const Shape& shape) const {
    Json schema = {{"type", Json::array({"object", "null"})}, {"additionalProperties", false}};
    for (const KeyShape& key : shape.keys) {
      Json& property = schema["properties"][key.name] = schema_of(key.shape);
      std::string description = key.help;
      if (key.shape.kind != Kind::section) description += "\n\nTakes " + key.shape.description + ".";
      if (!key.otherwise.empty())
        description += "\n\nDefault: " + key.otherwise + ".";
      else if (key.initial.is_scalar() && !key.required)
        property["default"] = scalar_of(key.initial.text());
      property["description"] = description;
    }
    return schema;
  }

  Json of_either(const Shape& shape) const {
    Json schema;
    for (const Shape& part : shape.parts) schema["anyOf"].push_back(schema_of(part));
    return schema;
  }

  std::vector<Choices> choices_;
};

/// Adds to `keys` each dotted key below `shape`, which is at `path`.
void add_dotted_keys(Json& keys, const std::string& path, const Shape& shape) {
  for (const KeyShape& key : shape.keys) {
    const std::string name = path.empty() ? key.name : path + "." + key.name;
    keys["properties"][name] = {{"description", key.help}};
    add_dotted_keys(keys, name, key.shape);
  }
  if (shape.kind == Kind::either)
    for (const Shape& part : shape.parts) add_dotted_keys(keys, path, part);
  if (shape.kind != Kind::list && shape.kind != Kind::map && shape.kind != Kind::anything) return;
  // What follows is a name of the user's, which may have dots of its own.
  std::string pattern = "^";
  for (const char letter : path + ".") pattern += letter == '.' ? "\\." : std::string(1, letter);
  keys["patternProperties"][pattern] = Json::object();
}

/// Adds the names that are declared by the folders that read them, and not with the keys.
void add_names_from_readers(Json& schema) {
  const auto at = [&](const char* pointer) -> Json& { return schema.at(Json::json_pointer(pointer)); };
  at("/properties/cluster/properties/gpu/anyOf/0") = {{"enum", gpu_names()}};
  at("/properties/workload/properties/trace/properties/columns")["propertyNames"] = {{"enum", field_names()}};

  Json& config = at("/properties/models/additionalProperties/properties/transformer/anyOf/1");
  config = {{"type", "object"}, {"additionalProperties", false}};
  for (const std::string& key : inline_config_keys()) config["properties"][key] = Json::object();

  const Json swept = {{"$ref", "#/definitions/swept_keys"}};
  Json keys = {{"additionalProperties", false}, {"items", swept}};  // A map, or a list of them.
  add_dotted_keys(keys, "", experiment_shape());
  schema["definitions"]["swept_keys"] = keys;
  for (const char* key : {"grid", "zip", "exclude", "baseline"})
    at("/properties/sweep/properties").at(key)["allOf"] = Json::array({swept});
}

}  // namespace

std::string json_schema(const Extensions& extensions) {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A trainyard experiment"}};
  schema.update(Generator(extensions).schema_of(experiment_shape()));
  add_names_from_readers(schema);
  return schema.dump(2) + "\n";
}

}  // namespace trainyard
