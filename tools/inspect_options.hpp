// The command lines of explain, draw and verify. This is a part of main.cpp, since CLI11 is slow to compile.

#pragma once

#include <CLI/CLI.hpp>

#include "tools/inspect.hpp"

namespace hnbc::tools {

class InspectionCommands {
 public:
  /// The one that runs leaves its exit status in `status`.
  InspectionCommands(CLI::App& app, int& status) {
    CLI::App& explaining =
        *app.add_subcommand("explain", "Say which algorithm a call gets, why, and what it sends");
    add_call(explaining, explanation_);
    explaining.callback([this, &status] { status = explain(explanation_); });

    CLI::App& drawing = *app.add_subcommand("draw", "Draw the tasks and messages of a call");
    add_call(drawing, drawing_.call);
    drawing.add_option("--rank", drawing_.picture.rank, "Only this rank, in more detail");
    drawing.add_option("--title", drawing_.picture.title, "The picture's heading");
    drawing.add_option("-o,--output", drawing_.file, "The file, in the place of standard output");
    drawing.add_option("-T,--format", drawing_.format,
                       "dot, svg, png or pdf; by default as the file's name ends, or dot");
    drawing.callback([this, &status] { status = draw(drawing_); });

    CLI::App& verifying =
        *app.add_subcommand("verify", "Check the algorithms' results, order and freedom from deadlock");
    inspection::Sweep& sweep = verification_.sweep;
    verifying.add_option("collectives", verification_.collectives, "Only these, such as bcast allreduce")
        ->delimiter(',');
    verifying.add_option("-a,--algorithm", verification_.algorithms, "Only these, such as ring,direct")
        ->delimiter(',')
        ->allow_extra_args(false);
    verifying.add_option("-n,--ranks", sweep.ranks, "Numbers of ranks, and ranges of them")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->capture_default_str();
    verifying.add_option("--nodes", sweep.nodes, "Even nodes, in the place of random hierarchies");
    verifying.add_option("--draws", sweep.draws, "How often hierarchies and graphs are drawn at random")
        ->capture_default_str();
    verifying.add_option("--fragments", sweep.fragments, "In how many fragments a block streams")
        ->capture_default_str();
    verifying.callback([this, &status] { status = verify(verification_); });
  }

 private:
  static void add_call(CLI::App& command, CallOptions& options) {
    inspection::Question& question = options.question;
    inspection::Cluster& cluster = question.cluster;
    const auto says_nodes = [&options](const std::string& /*typed*/) { options.says_nodes = true; };
    command.add_option("collective", options.collective, "Such as allreduce or MPI_Ibcast")->required();
    command.add_option("-n,--ranks", cluster.ranks, "How many ranks call it")->required();
    command.add_option("--bytes", question.bytes, "Of the vector, or of each block, such as 1MiB")
        ->transform(CLI::AsSizeValue{false})
        ->capture_default_str();
    CLI::Option* nodes =
        command.add_option("--nodes", cluster.nodes, "By default as HNBC_NODES says, or 1")->each(says_nodes);
    command.add_option("--sockets", cluster.sockets, "In each node")->capture_default_str();
    command.add_option("--caches", cluster.caches, "Shared caches in each socket")->capture_default_str();
    command.add_flag("--round-robin", cluster.round_robin, "Ranks are dealt to the nodes in turn")
        ->needs(nodes);
    command.add_flag("--crowded", cluster.crowded, "Ranks outnumber their cores");
    command.add_option("--root", question.root, "By default 0");
    command.add_flag("--in-place", question.in_place, "With MPI_IN_PLACE");
    CLI::Option* type =
        command.add_option("--type", options.type, "Of a reduction, such as bf16; by default double");
    CLI::Option* op = command.add_option("--op", options.op, "Such as max or average; by default sum");
    command
        .add_flag("--non-commutative", question.non_commutative, "A user's op, to be applied in rank order")
        ->excludes(type, op);
    command.add_option("--element-bytes", question.element_bytes, "Of what a user's op takes; by default 8")
        ->transform(CLI::AsSizeValue{false})
        ->excludes(type, op);
    command.add_flag("--reproducible", question.reproducible, "As with HNBC_REPRODUCIBLE=1");
    command.add_option("--first-group", question.first_group,
                       "On an intercommunicator whose first group has so many ranks");
    command.add_option("--grid", question.grid, "The Cartesian topology, such as 2x4; by default a line")
        ->delimiter('x')
        ->allow_extra_args(false);
    command.add_flag("--periodic", question.periodic, "The grid wraps round");
    command.add_option("-a,--algorithm", options.algorithm, "This one, in the place of hnbc's choice");
  }

  CallOptions explanation_;
  DrawOptions drawing_;
  VerifyOptions verification_;
};

}  // namespace hnbc::tools
