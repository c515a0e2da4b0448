#include "experiment/key_rows.hpp"

#include "experiment/experiment.hpp"
#include "experiment/schema.hpp"
#include "experiment/yaml.hpp"

namespace trainyard {
namespace {

std::string initial_of(const KeyShape& key, const std::string& inherited) {
  if (key.required) return "required";
  if (!key.otherwise.empty()) return key.otherwise;
  if (!inherited.empty()) return inherited;
  if (key.initial.is_scalar()) return "`" + (key.initial.text().empty() ? "\"\"" : key.initial.text()) + "`";
  return key.initial.items().empty() ? "" : "`" + to_inline_yaml(key.initial) + "`";
}

void add_rows(std::vector<KeyRow>& rows, const std::string& path, const Shape& shape,
              const std::string& inherited) {
  using Kind = Shape::Kind;
  const char* step = shape.kind == Kind::list ? "[]" : shape.kind == Kind::map ? ".NAME" : "";
  for (const Shape& part : shape.parts) {
    add_rows(rows, path + step, part, "");
    // What may be a section, or a list of them, shows its keys once.
    if (shape.kind == Kind::either && part.kind == Kind::section) break;
  }
  for (const KeyShape& key : shape.keys) {
    const std::string name = path.empty() ? key.name : path + "." + key.name;
    const bool is_section = key.shape.kind == Kind::section;
    rows.push_back({name, key.shape.description, initial_of(key, inherited), key.help, is_section});
    add_rows(rows, name, key.shape, is_section ? key.otherwise : "");
  }
}

}  // namespace

std::vector<KeyRow> key_rows() {
  std::vector<KeyRow> rows;
  add_rows(rows, "", experiment_shape(), "");
  return rows;
}

}  // namespace trainyard
