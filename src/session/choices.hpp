#pragma once

#include <string>
#include <vector>

#include "experiment/experiment.hpp"
#include "trainyard/main.hpp"

namespace trainyard {

/// One of the registries that experiments choose from by name.
struct Choices {
  struct Entry {
    std::string name;
    std::string help;
  };
  std::string plural;    ///< As `trainyard list` calls it.
  std::string singular;  ///< The last word of its key.
  std::string section;   ///< Where that key and the choices' settings are.
  std::vector<Entry> entries;
};

std::vector<Choices> all_choices(const Extensions& extensions);

/// Throws if an entry lacks its name or its function, or if its name is taken.
void check_extensions(const Extensions& extensions);

/// Refuses any name of a scheduler, a policy and so on that is not registered.
void check_choices(const Experiment& experiment, const Extensions& extensions);

}  // namespace trainyard
