#pragma once

#include "cli/usage.hpp"
#include "trainyard/main.hpp"

// The files for other programs that `trainyard print` makes from the declarations of flags and keys.

namespace trainyard {

/// What `print` takes.
std::vector<std::string> printable_documents();

void print_command(const std::string& document, const Usage& program, const Extensions& extensions);

std::string json_schema(const Extensions& extensions);
std::string man_page(const Usage& program);
std::string bash_completion(const Usage& program);
std::string zsh_completion(const Usage& program);

}  // namespace trainyard
