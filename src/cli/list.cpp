#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/text.hpp"
#include "experiment/key_rows.hpp"
#include "experiment/wording.hpp"
#include "session/choices.hpp"
#include "transformer/gpu.hpp"
#include "transformer/shapes.hpp"
#include "workload/models.hpp"
#include "workload/profile_scaling.hpp"
#include "workload/profiles.hpp"

namespace trainyard {
namespace {

std::string plain(std::string markdown) {
  std::erase(markdown, '`');
  return markdown;
}

void print_profiles() {
  Rows rows = {{"model", "cluster.gpu", "layers", "elements", "iteration", "scaled from"}};
  for (const auto& built_in : built_in_profiles())
    for (const std::string& gpu : gpu_names()) {
      const ProfileOnGpu profile = profile_on_gpu(built_in.first, {.name = gpu}).value();
      const auto recipe = data_parallel_recipe(profile.layers);
      rows.push_back({built_in.first, gpu, grouped(profile.layers.size()),
                      grouped(recipe->facts().parameters), readable_seconds(recipe->ideal_time(1).seconds()),
                      std::string(profile.scaled_from)});
    }
  print_table(rows);
  std::vector<std::string> aliases;
  for (const auto& [alias, model] : model_aliases())
    aliases.push_back(fmt::format("{} for {}", alias, model));
  fmt::print(
      "\nIterations are on the ideal network. Other names: {}.\n"
      "A scaled profile is an estimate, at the batch size of the GPU that it was measured on.\n"
      "The v100 and a100 figures were measured by Chen-Yu Ho for SwitchML-omnetpp.\n",
      listed(aliases, "and"));
}

void print_shapes() {
  Rows rows = {{"transformer", "layers", "hidden", "experts", "parameters", "sequence_length"}};
  for (const std::string& name : built_in_shape_names()) {
    const Architecture& model = built_in_shape(name);
    rows.push_back({name, grouped(model.layers.size()), grouped(model.hidden),
                    model.experts() > 0 ? grouped(model.experts()) : "", grouped(model.parameters()),
                    grouped(model.sequence_length)});
  }
  print_table(rows);
  fmt::print(
      "\nA transformer's times follow from its layout and from the figures of `trainyard list gpus`.\n");
}

void print_models() {
  print_profiles();
  fmt::print("\n");
  print_shapes();
}

void print_gpus() {
  Rows rows = {{"cluster.gpu", "", "tflops", "memory", "memory_bandwidth"}};
  for (const GpuEntry& gpu : transformer_gpus())
    rows.push_back({gpu.name, gpu.help, fmt::format("{}", gpu.figures.tflops),
                    fmt::format("{}GiB", gpu.figures.memory.count >> 30),
                    fmt::format("{}GB/s", gpu.figures.memory_bandwidth.bits_per_second / 8e9)});
  print_table(rows);
  fmt::print("\nTransformers run on these. `trainyard list models` shows the GPUs of the other models.\n");
}

void print_keys(const std::string& prefix) {
  for (const KeyRow& row : key_rows()) {
    if (!row.key.starts_with(prefix) || row.is_section) continue;
    const std::string initial = row.initial.empty()         ? ""
                                : row.initial == "required" ? "; required"
                                                            : "; default: " + row.initial;
    fmt::print("  {}: {}\n      {}\n", row.key, plain(row.takes + initial), plain(row.help));
  }
}

void print_choices(const Choices& choices) {
  fmt::print("Choices for {}.{}\n", choices.section, choices.singular);
  Rows rows;
  for (const Choices::Entry& entry : choices.entries) rows.push_back({entry.name, plain(entry.help)});
  print_table(rows);
  fmt::print("\nSettings\n");
  print_keys(choices.section + ".");
}

/// Prints docs/keys.md.
void print_reference(const Extensions& extensions) {
  constexpr std::string_view header = "| Key | Takes | Default | Meaning |\n|---|---|---|---|\n";
  fmt::print(
      "# Keys\n\nEvery key of an experiment; [experiments.md](experiments.md) shows how they go together. "
      "This page is\n"
      "made by `trainyard list keys --markdown > docs/keys.md`.\n\n{}",
      header);
  const std::vector<KeyRow> rows = key_rows();
  for (size_t at = 0; at < rows.size(); ++at) {
    const KeyRow& row = rows[at];
    const bool has_keys = at + 1 < rows.size() && rows[at + 1].key.starts_with(row.key + ".");
    if (has_keys && row.key.find('.') == std::string::npos)
      fmt::print("\n## `{}`\n\n{}\n\n{}", row.key, row.help, header);
    else
      fmt::print("| `{}` | {} | {} | {} |\n", row.key, row.takes, row.initial, row.help);
  }
  for (const Choices& choices : all_choices(extensions)) {
    fmt::print("\n## Choices for `{}.{}`\n\n| Name | Meaning |\n|---|---|\n", choices.section,
               choices.singular);
    for (const Choices::Entry& entry : choices.entries) fmt::print("| `{}` | {} |\n", entry.name, entry.help);
  }
}

}  // namespace

std::vector<std::string> list_topics() {
  std::vector<std::string> topics = {"models", "gpus", "keys"};
  for (const Choices& choices : all_choices({})) topics.push_back(choices.plural);
  return topics;
}

void list_command(const ListFlags& flags, const Extensions& extensions) {
  if (flags.markdown && flags.topic != "keys")
    throw InputError({"--markdown"}, "only `list keys` has this form");
  if (flags.topic == "models") return print_models();
  if (flags.topic == "gpus") return print_gpus();
  if (flags.topic == "keys") return flags.markdown ? print_reference(extensions) : print_keys("");
  for (const Choices& choices : all_choices(extensions))
    if (choices.plural == flags.topic) return print_choices(choices);
  if (!flags.topic.empty()) throw InputError({}, unknown_choice("topic", flags.topic, list_topics()));
  for (const std::string& topic : list_topics()) fmt::print("trainyard list {}\n", topic);
}

}  // namespace trainyard
