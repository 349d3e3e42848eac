#include <CLI/CLI.hpp>
#include <cctype>
#include <cstdlib>
#include <iostream>

#include "tools/commands.hpp"
#include "tools/inspect_options.hpp"

namespace {

/// CLI11 takes 016 for octal, but `seq -w` and people mean sixteen.
void read_numbers_as_decimal(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (!option->get_type_name().starts_with("UINT")) continue;
    option->transform([](std::string typed) {
      while (typed.starts_with('0') && std::isdigit(static_cast<unsigned char>(typed[1])) != 0)
        typed.erase(0, 1);
      return typed;
    });
  }
}

}  // namespace

void hnbc::tools::print(const std::exception& error) {
  const std::string message = error.what();
  std::cerr << (message.starts_with("hnbc: ") ? "" : "hnbc: ") + message + '\n';
}

int main(int argc, char** argv) try {
  namespace tools = hnbc::tools;
  CLI::App app{"Fast MPI collectives, for programs that know nothing of them.", "hnbc"};
  app.set_version_flag("--version", "hnbc " HNBC_VERSION);
  // CLI11 would miss a required subcommand before it named the misspelt one.
  app.require_subcommand(0, 1);
  app.callback([&] {
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  });
  app.failure_message(CLI::FailureMessage::help);
  int status = EXIT_SUCCESS;

  std::vector<std::string> command;
  CLI::App& run =
      *app.add_subcommand("run", "Run an MPI program on hnbc: mpiexec -n 4 hnbc run -- program args");
  run.positionals_at_end()->add_option("program", command, "The program and its arguments")->required();
  // They are taken as they were typed, since CLI11 reads "[a,b]" as two.
  run.callback([&] { status = tools::run({argv + argc - run.parse_order().size(), argv + argc}); });

  app.add_subcommand("doctor", "Say which MPI this build is for, and what works on this host")->callback([&] {
    status = tools::doctor();
  });

  tools::TuneOptions tuning;
  CLI::App& tune =
      *app.add_subcommand("tune", "Find the fastest algorithms for a job: mpiexec -n 4 hnbc tune");
  tune.add_option("-o,--output", tuning.file, "The tuning file. It keeps its rules for other jobs")
      ->capture_default_str();
  tune.add_option("--collectives", tuning.collectives, "Only these, such as bcast,allreduce")->delimiter(',');
  tune.add_option("--max-bytes", tuning.max_bytes, "The largest buffer to try, such as 1MiB")
      ->transform(CLI::AsSizeValue{false})
      ->check(CLI::Range(std::size_t{8}, std::size_t{1} << 36))
      ->default_str("16MiB");
  tune.callback([&] { status = tools::tune(tuning); });

  tools::InspectionCommands inspection{app, status};
  for (CLI::App* each : app.get_subcommands([](CLI::App* /*any*/) { return true; }))
    read_numbers_as_decimal(*each);

  CLI11_PARSE(app, argc, argv);
  return status;
} catch (const std::exception& error) {
  hnbc::tools::print(error);
  return EXIT_FAILURE;
}
