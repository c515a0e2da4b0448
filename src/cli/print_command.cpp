#include "cli/print_command.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "experiment/wording.hpp"

namespace trainyard {

std::vector<std::string> printable_documents() {
  return {"schema", "man", "bash", "zsh"};
}

void print_command(const std::string& document, const Usage& program, const Extensions& extensions) {
  if (document == "schema") return fmt::print("{}", json_schema(extensions));
  if (document == "man") return fmt::print("{}", man_page(program));
  if (document == "bash") return fmt::print("{}", bash_completion(program));
  if (document == "zsh") return fmt::print("{}", zsh_completion(program));
  throw InputError({}, unknown_choice("document", document, printable_documents()));
}

}  // namespace trainyard
