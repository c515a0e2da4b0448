#pragma once

#include <string>
#include <vector>

namespace trainyard {

/// The program or one of its commands, as command_line.cpp declares it.
struct Usage {
  struct Argument {
    std::string flag;   ///< Such as "--out"; empty for one that is known by its position.
    std::string value;  ///< Such as "DIR"; empty for a switch.
    std::string help;
    std::string initial;
    bool required = false;
    bool repeats = false;
  };

  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  std::vector<Usage> commands;

  std::vector<std::string> command_names() const {
    std::vector<std::string> names;
    names.reserve(commands.size());
    for (const Usage& command : commands) names.push_back(command.name);
    return names;
  }
};

}  // namespace trainyard
