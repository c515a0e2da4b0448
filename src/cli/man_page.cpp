#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/print_command.hpp"
#include "session/run.hpp"

namespace trainyard {
namespace {

constexpr std::string_view page = R"(.TH TRAINYARD 1 "" "trainyard {version}"
.nh
.ad l
.SH NAME
trainyard \- simulate GPU clusters that train many models at once
.SH SYNOPSIS
{synopsis}.SH DESCRIPTION
An experiment is a YAML file that describes a cluster and its jobs.
.B trainyard list keys
shows what it may hold.
Results are the same bytes on any number of threads or machines.
.SH OPTIONS
{options}.SH COMMANDS
{commands}.SH COMPANIONS
.TP
\fBtrainyard\-make\-certificates\fR \fIFOLDER\fR [\fINAME\fR]...
Make the certificates that nodes and their clients need for mutual TLS
.TP
\fBtrainyard\-visualize\fR [\fB\-\-help\fR]
Draw the .prof files of the working directory as timelines
.SH EXIT STATUS
0 when done, 2 for bad input or usage, 130 when interrupted, and 1 for any other failure.
.SH FILES
These are below the installation's prefix, such as /usr.
.TP
.I share/doc/trainyard/README.md
The manual's first page
.TP
.I share/trainyard/configs
Example experiments
.TP
.I share/trainyard/experiment.schema.json
The JSON Schema of experiments, for editors
)";

std::string roff(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}});
}

std::string spelt(const Usage::Argument& argument) {
  const std::string flag = argument.flag.empty() ? "" : "\\fB" + roff(argument.flag) + "\\fR";
  const std::string value = argument.value.empty() ? "" : "\\fI" + roff(argument.value) + "\\fR";
  return flag + (flag.empty() || value.empty() ? "" : " ") + value;
}

std::string synopsis(const Usage& command) {
  std::string line = "\\fBtrainyard " + roff(command.name) + "\\fR";
  for (const Usage::Argument& argument : command.arguments)
    if (argument.required || argument.flag.empty())
      line += (argument.required ? " " + spelt(argument) : " [" + spelt(argument) + "]") +
              (argument.repeats ? "..." : "");
  return line + " [\\fIOPTION\\fR]...\n.br\n";
}

std::string entry(const Usage::Argument& argument) {
  return fmt::format(".TP\n{}\n\\&{}{}\n", spelt(argument), roff(argument.help),
                     argument.initial.empty() ? "" : " (default: " + roff(argument.initial) + ")");
}

}  // namespace

std::string man_page(const Usage& program) {
  std::string synopses;
  std::string options;
  std::string commands;
  for (const Usage::Argument& argument : program.arguments) options += entry(argument);
  for (const Usage& command : program.commands) {
    synopses += synopsis(command);
    commands += fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.help));
    for (const Usage::Argument& argument : command.arguments)
      if (argument.flag != "--help") commands += entry(argument);
  }
  return fmt::format(page, fmt::arg("version", trainyard_version()), fmt::arg("synopsis", synopses),
                     fmt::arg("options", options), fmt::arg("commands", commands));
}

}  // namespace trainyard
