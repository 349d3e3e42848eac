#include "tools/contest.hpp"

#include <algorithm>

#include "engine/collectives/description.hpp"
#include "hnbc/request.hpp"
#include "tools/race.hpp"

namespace hnbc::tools {
namespace {

using namespace detail;

constexpr int rounds = 5;
/// Less than this is within the noise of most machines.
constexpr double clear_gain = 1.07;
/// From this size on, one that is so far behind and falling back is not tried again. It might take very long.
constexpr std::size_t long_vector = 32 << 10;
constexpr double hopeless = 4;

std::size_t blocks_in(const BufferRule& rule) {
  return rule.blocks == Per::call ? 1 : size_of(MPI_COMM_WORLD);
}

/// The buffers of a call on doubles.
class Data {
 public:
  Data(Collective collective, std::size_t bytes)
      : collective_{collective},
        counts_(size_of(MPI_COMM_WORLD), bytes / sizeof(double)),
        input_(blocks_in(description_.send) * counts_.front()),
        output_(blocks_in(description_.receive) * counts_.front()) {}

  [[nodiscard]] Call call_on(MPI_Comm comm) {
    std::plus<> sum;
    Call call = call_of({collective_, comm, {}}, input_, output_, sum);
    if (description_.send.lengths != Lengths::equal) call.send.tables = &tables_;
    if (description_.receive.lengths != Lengths::equal) call.receive.tables = &tables_;
    return call;
  }

  [[nodiscard]] Job job() {
    // A program writes its input and reads its output, which decides whose cache they are in.
    return {.contenders = {},
            .prepare =
                [this](int call) {
                  std::ranges::fill(collective_ == Collective::bcast ? output_ : input_, call);
                },
            .check = [this](int /*call*/) { return std::ranges::count(output_, -1.0) == 0; },
            .calls_per_round = calls_for(4 * std::max(input_.size(), output_.size()) * sizeof(double))};
  }

 private:
  Collective collective_;
  const Description& description_ = description_of(collective_);
  std::vector<std::size_t> counts_;
  Tables tables_{Integers{counts_}};
  std::vector<double> input_;
  std::vector<double> output_;
};

/// A request that tells which algorithm it runs.
struct Telling : Request {
  using Request::Request;
  [[nodiscard]] const Algorithm& algorithm() const {
    return algorithms()[request_->program->signature.algorithm];
  }
};

std::vector<double> race(Data& data, const std::vector<MPI_Comm>& comms) {
  Job job = data.job();
  for (MPI_Comm comm : comms)
    job.contenders.push_back({"hnbc", [call = data.call_on(comm)] { Request{call}.wait(); }});
  Race running{std::move(job)};
  for (int round = 0; round < rounds; ++round) running.run_round();
  std::vector<double> seconds;
  for (std::size_t which = 0; which < comms.size(); ++which) seconds.push_back(running.median(which));
  return seconds;
}

}  // namespace

bool can_be_tuned(Collective collective) {
  return (all_know_bytes(collective, false) || collective == Collective::barrier) &&
         intra_algorithms_of(collective).size() > 1;
}

std::size_t most_blocks(Collective collective) {
  return std::max(blocks_in(description_of(collective).send), blocks_in(description_of(collective).receive));
}

Contest::Contest(Engine& engine, Collective collective) : engine_{engine}, collective_{collective} {
  entrants_.push_back({nullptr, OwnedComm::all_of(MPI_COMM_WORLD)});
  // The engine would run its own choice in the place of any other, which luck could then make a winner.
  const bool only_fixed = is_reduction(collective) && engine.core()->settings.reproducible;
  for (const Algorithm* algorithm : intra_algorithms_of(collective)) {
    if (!only_fixed || algorithm->association == Association::fixed)
      entrants_.push_back({algorithm, OwnedComm::all_of(MPI_COMM_WORLD)});
  }
}

Verdict Contest::run(std::size_t bytes) {
  Data data{collective_, bytes};
  const Algorithm* usual = nullptr;
  std::vector<MPI_Comm> comms;
  for (const Entrant& entrant : entrants_) {
    engine_.core()->settings.algorithm = entrant.algorithm == nullptr ? "" : entrant.algorithm->name;
    Telling first{data.call_on(comms.emplace_back(entrant.comm.get()))};
    if (entrant.algorithm == nullptr) usual = &first.algorithm();
    first.wait();
  }

  const std::vector<double> seconds = race(data, comms);
  const auto best = static_cast<std::size_t>(std::ranges::min_element(seconds) - seconds.begin());
  Verdict verdict{usual, usual, seconds.front(), 1};
  if (best != 0 && entrants_[best].algorithm != usual && seconds.front() > clear_gain * seconds[best]) {
    // The fastest of many is partly the luckiest, so its gain is measured anew.
    const std::vector<double> again = race(data, {comms.front(), comms[best]});
    if (again[0] > clear_gain * again[1])
      verdict = {usual, entrants_[best].algorithm, again[0], again[0] / again[1]};
  }

  for (std::size_t which = entrants_.size() - 1; which > 0; --which) {
    const double behind = seconds[which] / seconds[best];
    const double before = std::exchange(entrants_[which].behind, behind);
    if (bytes >= long_vector && behind > hopeless && behind > before)
      entrants_.erase(entrants_.begin() + which);
  }
  return verdict;
}

}  // namespace hnbc::tools
