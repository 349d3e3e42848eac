// Prints how long hnbc's collectives take on a simulated cluster, beside its other algorithms and those of
// the MPI libraries. docs/simulation.md describes the model.

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "simulation/contest.hpp"
#include "simulation/libraries.hpp"

namespace hnbc::simulation {
namespace {

using enum Collective;

constexpr const char* usage =
    "usage: hnbc_simulate [--nodes N] [--node-ranks N] [--collective NAME]... [--bytes N]... "
    "[--no-libraries] [--rivals]\n";

struct Options {
  std::uint32_t nodes = Cluster{}.nodes;
  std::uint32_t node_ranks = Cluster{}.node_ranks;
  std::vector<Collective> collectives;
  std::vector<std::size_t> sizes;
  bool libraries = true;
  bool rivals = false;  ///< list all algorithms that take less than twice as long as the fastest
};

constexpr Collective simulated[] = {
    barrier, bcast, reduce, allreduce, scan, gather, scatter, allgather, reduce_scatter_block, alltoall};

/// Those with a block for every pair of ranks stop early, since each size costs seconds.
std::vector<std::size_t> usual_sizes(Collective collective) {
  std::vector<std::size_t> sizes{8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20};
  if (collective == barrier) return {1};
  if (collective == gather || collective == scatter) sizes.resize(5);
  if (collective == allgather || collective == reduce_scatter_block) sizes.resize(3);
  if (collective == alltoall) sizes.resize(2);
  return sizes;
}

std::size_t number_in(const std::string& text, std::size_t most) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number == 0 || number > most)
    throw std::invalid_argument{'"' + text + "\" is not a number from 1 to " + std::to_string(most)};
  return number;
}

Collective collective_named(const std::string& name) {
  std::string names;
  for (const Collective collective : simulated) {
    if (name_of(collective) == name) return collective;
    names.append(" ").append(name_of(collective));
  }
  throw std::invalid_argument{'"' + name + "\" is not one of" + names};
}

Options read_options(int argc, char** argv) {
  constexpr option known[] = {{"nodes", required_argument, nullptr, 'n'},
                              {"node-ranks", required_argument, nullptr, 'r'},
                              {"collective", required_argument, nullptr, 'c'},
                              {"bytes", required_argument, nullptr, 'b'},
                              {"no-libraries", no_argument, nullptr, 'l'},
                              {"rivals", no_argument, nullptr, 'v'},
                              {}};
  Options options;
  for (int letter = 0; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    if (letter == '?') throw std::invalid_argument{"bad option"};
    if (letter == 'n') options.nodes = number_in(optarg, 4096);
    if (letter == 'r') options.node_ranks = number_in(optarg, 1024);
    if (letter == 'c') options.collectives.push_back(collective_named(optarg));
    if (letter == 'b') options.sizes.push_back((number_in(optarg, std::size_t{1} << 32) + 7) / 8 * 8);
    if (letter == 'l') options.libraries = false;
    if (letter == 'v') options.rivals = true;
  }
  if (optind != argc) throw std::invalid_argument{std::string{"unexpected argument "} + argv[optind]};
  if (options.nodes * options.node_ranks < 2) throw std::invalid_argument{"it takes at least two ranks"};
  if (options.collectives.empty()) options.collectives.assign(std::begin(simulated), std::end(simulated));
  return options;
}

const char* name_of(Wiring wiring) { return wiring == Wiring::fat_tree ? "fat tree" : "dragonfly"; }

void print(Collective collective, const Result& result, const Options& options) {
  std::printf("%-21s%9zu  %-10s %-20s%10.1f", detail::name_of(collective).data(), result.cell.bytes,
              name_of(result.cell.wiring), result.chosen->name.data(), result.time);
  for (const Microseconds time : result.libraries) std::printf("%8.2f", time / result.time);
  if (result.fastest != result.chosen)
    std::printf("  %.0f%% behind %s", 100 * (result.time / result.fastest_time - 1),
                result.fastest->name.data());
  for (const auto& [rival, time] : result.rivals) {
    if (options.rivals && time < 2 * result.fastest_time)
      std::printf("  [%s %.2f]", rival->name.data(), time / result.time);
  }
  std::printf("\n");
}

void print_summary(Wiring wiring, std::vector<Result> results) {
  std::erase_if(results, [&](const Result& result) { return result.cell.wiring != wiring; });
  double lag = 1;
  for (const Result& result : results) lag = std::max(lag, result.time / result.fastest_time);
  std::printf("%s: at most %.1f%% behind hnbc's fastest algorithm\n", name_of(wiring), 100 * (lag - 1));
  for (std::size_t library = 0; library < results.front().libraries.size(); ++library) {
    double logarithms = 0;
    double least = never;
    for (const Result& result : results) {
      logarithms += std::log(result.libraries[library] / result.time);
      least = std::min(least, result.libraries[library] / result.time);
    }
    std::printf("  speed over %s: %.2f as a geometric mean, %.2f at least\n",
                library == index(Library::libnbc) ? "libnbc" : "MPICH",
                std::exp(logarithms / static_cast<double>(results.size())), least);
  }
}

void simulate(const Options& options) {
  const Cluster cluster{options.nodes, options.node_ranks};
  const bool libraries = options.libraries && libraries_fit(cluster);
  std::printf("SIMULATED: %u nodes of %u ranks, links of %g GB/s. docs/simulation.md has all parameters.\n",
              cluster.nodes, cluster.node_ranks, cluster.link / 1000);
  if (libraries)
    std::printf("The last columns give the time of each library's algorithm as a multiple of hnbc's.\n");
  std::printf("\n%-21s%9s  %-10s %-20s%10s%s\n", "collective", "bytes", "network", "hnbc's choice", "us",
              libraries ? "  libnbc   MPICH" : "");

  Contest contest{cluster, options.rivals ? 2.0 : 1.0};
  std::vector<Result> all;
  for (const Collective collective : options.collectives) {
    const bool is_usual = options.sizes.empty() || collective == barrier;
    std::vector<Result> results =
        contest.among_own(collective, is_usual ? usual_sizes(collective) : options.sizes);
    if (libraries) contest.add_libraries(collective, results);
    for (const Result& result : results) print(collective, all.emplace_back(result), options);
    std::fflush(stdout);
  }
  std::printf("\n");
  for (const Wiring wiring : wirings) print_summary(wiring, all);
}

}  // namespace
}  // namespace hnbc::simulation

int main(int argc, char** argv) {
  try {
    hnbc::simulation::simulate(hnbc::simulation::read_options(argc, argv));
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "hnbc_simulate: %s\n%s", error.what(), hnbc::simulation::usage);
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hnbc_simulate: %s\n", error.what());
    return 1;
  }
}
