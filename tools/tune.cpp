#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <set>

#include "engine/library/last_words.hpp"
#include "tools/commands.hpp"
#include "tools/contest.hpp"
#include "tools/names.hpp"
#include "tools/tuning_output.hpp"

namespace hnbc::tools {
namespace {

using namespace detail;

/// Each size is this many times the last. It stands for those from a quarter of itself to twice itself.
constexpr std::size_t size_step = 8;
constexpr std::size_t least_size = sizeof(double);

struct Cell {
  Collective collective;
  std::size_t bytes;
};

std::set<Collective> collectives_of(const TuneOptions& options) {
  std::set<Collective> wanted;
  for (const std::string& typed : options.collectives) {
    const Collective collective = collective_typed_as(typed);
    if (!can_be_tuned(collective))
      throw std::runtime_error{std::string{name_of(collective)} +
                               " cannot be tuned, since not all ranks know its size"};
    wanted.insert(collective);
  }
  if (wanted.empty())
    std::ranges::copy_if(all_collectives, std::inserter(wanted, wanted.end()), can_be_tuned);
  return wanted;
}

std::vector<std::size_t> sizes_of(Collective collective, std::size_t max_bytes) {
  std::vector<std::size_t> sizes{least_size};
  while (collective != Collective::barrier && sizes.back() <= max_bytes / most_blocks(collective) / size_step)
    sizes.push_back(sizes.back() * size_step);
  return sizes;
}

/// The progress display, which is also the table of results.
class Display {
 public:
  explicit Display(std::size_t cells) : cells_{cells} {
    std::printf("%9s  %-21s%9s  %-20s%10s  %-20s%5s\n", "", "collective", "bytes", "untuned", "us", "tuned",
                "gain");
  }

  void show(const Cell& cell, const Verdict& verdict) {
    const bool changed = verdict.best != verdict.usual;
    std::printf("[%3zu/%3zu]  %-21s%9zu  %-20s%10.2f", ++done_, cells_,
                std::string{name_of(cell.collective)}.c_str(), cell.bytes,
                std::string{verdict.usual->name}.c_str(), verdict.seconds * 1e6);
    if (changed) std::printf("  %-20s%5.2f", std::string{verdict.best->name}.c_str(), verdict.gain);
    std::printf("\n");
    std::fflush(stdout);
    changed_ += changed ? 1 : 0;
    log_gains_ += std::log(verdict.gain);
    greatest_gain_ = std::max(greatest_gain_, verdict.gain);
  }

  void sum_up(const std::filesystem::path& file) const {
    std::printf(
        "Tuning changed %zu of %zu choices. Its gain is %.2f as a geometric mean, and at most %.2f.\n",
        changed_, done_, std::exp(log_gains_ / static_cast<double>(done_)), greatest_gain_);
    std::printf("To use it, set HNBC_TUNING=%s\n", absolute(file).lexically_normal().c_str());
  }

 private:
  std::size_t cells_;
  std::size_t done_ = 0;
  std::size_t changed_ = 0;
  double log_gains_ = 0;
  double greatest_gain_ = 1;
};

void add_rule(Tuning& rules, TuningRule rule, std::size_t bytes) {
  rule.min_bytes = bytes == least_size ? 0 : bytes / (size_step / 2) + 1;
  rule.max_bytes = 2 * bytes;
  TuningRule* last = rules.empty() ? nullptr : &rules.back();
  if (last != nullptr && last->algorithm == rule.algorithm && last->max_bytes + 1 == rule.min_bytes) {
    last->max_bytes = rule.max_bytes;
  } else {
    rules.push_back(rule);
  }
}

void tune_in_mpi(const TuneOptions& options) {
  const auto ranks = static_cast<std::uint32_t>(size_of(MPI_COMM_WORLD));
  if (ranks == 1) throw std::runtime_error{"one rank has nothing to tune; run `mpiexec -n RANKS hnbc tune`"};
  const std::set<Collective> collectives = collectives_of(options);
  std::optional<TuningOutput> output;
  if (rank_in(MPI_COMM_WORLD) == 0) output.emplace(options.file);

  // The comparison is with an engine that is left to itself.
  unsetenv("HNBC_TUNING");
  Engine engine{MPI_COMM_WORLD};
  TuningRule measured{nullptr, ranks, static_cast<std::uint32_t>(engine.core()->topology.node_count())};
  std::size_t cells = 0;
  for (const Collective collective : collectives) cells += sizes_of(collective, options.max_bytes).size();
  std::optional<Display> display;
  if (output) display.emplace(cells);

  for (const Collective collective : collectives) {
    Contest contest{engine, collective};
    Tuning found;
    for (const std::size_t bytes : sizes_of(collective, options.max_bytes)) {
      const Verdict verdict = contest.run(bytes);
      if (display) display->show({collective, bytes}, verdict);
      if (verdict.best != verdict.usual)
        add_rule(found, {verdict.best, measured.ranks, measured.nodes}, bytes);
      measured.algorithm = verdict.best;
      measured.max_bytes = 2 * bytes;
    }
    if (output) output->replace(measured, found);
  }
  if (display) display->sum_up(options.file);
}

}  // namespace

int tune(const TuneOptions& options) {
  MPI_Init(nullptr, nullptr);
  try {
    tune_in_mpi(options);
  } catch (const std::exception& error) {
    // The others may be waiting for this rank. Most errors are the same on all, so rank 0 speaks first.
    if (rank_in(MPI_COMM_WORLD) != 0) sleep(2);
    print(error);
    detail::let_stderr_be_read();
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  return MPI_Finalize();
}

}  // namespace hnbc::tools
