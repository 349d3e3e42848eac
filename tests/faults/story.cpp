#include "story.hpp"

#include <algorithm>
#include <list>
#include <numeric>

#include "fake_mpi.hpp"
#include "real_calls.hpp"
#include "trial.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" decltype(PMPI_Wait) __real_PMPI_Wait;

namespace hnbc::test {
namespace {

using std::chrono::microseconds;
using Twist = Story::Twist;

/// What the ranks of one job have seen.
struct Record {
  const Injection& injection;
  bool any_error = false;
  bool victim_told = false;
  bool beyond_repair = false;  ///< a rank could not go on, or not let go of MPI
};

/// Whether the fault is one that docs/robustness.md lists as fatal.
bool may_be_fatal(const Story& story, const Record& record) {
  const Trouble trouble = record.injection.trouble;
  const bool between_nodes = story.config.nodes != shared_memory;
  const bool in_handshake = story.on == Story::On::two_groups && story.twist != Twist::engine_on_groups &&
                            between_nodes && (trouble == Trouble::shortage || trouble == Trouble::allocation);
  return trouble == Trouble::mpi_loss || struck() == "MPI_Isend" || in_handshake ||
         (trouble == Trouble::shortage && between_nodes && record.beyond_repair);
}

Venue venue_of(const Story& story) {
  std::vector<int> all(story.ranks);
  std::iota(all.begin(), all.end(), 0);
  const Adjacency neighbours(all.size(), all);
  Venue plain = Venue::of(all);
  switch (story.on) {
    case Story::On::two_groups:
      return plain.in_two_groups(story.ranks / 2);
    case Story::On::ring:
      return plain.as_ring();
    case Story::On::graph:
      return plain.as_graph(neighbours);
    case Story::On::distributed_graph:
      return plain.as_distributed_graph(neighbours, neighbours);
    default:
      return plain;
  }
}

class Player {
 public:
  Player(const Story& story, Record& record) : story_{story}, record_{record} {}

  void play() {
    expose(story_.twist == Twist::set_up || story_.twist == Twist::engine_on_groups);
    const MPI_Comm founding = story_.twist == Twist::engine_on_groups ? venue_->comm() : MPI_COMM_WORLD;
    if (insist([&] { engine_.emplace(founding); })) {
      expose(true);
      if (story_.twist == Twist::lent_buffers) run_lent_calls();
      run_calls();
      expose(false);
      run_last_call();
    }
    expose(true);
    attempt([&] { engine_.reset(); });
    venue_.reset();
    if (!fake::finalize_rank()) note_error(), record_.beyond_repair = true;
  }

 private:
  struct Flight {
    Flight(const Scenario& of, const Venue& venue) : scenario{of}, trial{of, venue} {}

    [[nodiscard]] RequestHandle& handle() {
      return std::visit([](RequestHandle& held) -> RequestHandle& { return held; }, request);
    }

    const Scenario& scenario;
    Trial trial;
    AnyRequest request;
    bool started = false;
  };

  void note_error() {
    if (struck().empty()) abort_job("an error without a fault");
    record_.any_error = true;
    record_.victim_told |= is_victim_;
    relieve();
  }

  void check(const Error& error) {
    const Trouble trouble = record_.injection.trouble;
    const bool of_memory = trouble == Trouble::allocation || trouble == Trouble::shortage;
    const std::string words = of_memory                      ? "no memory left"
                              : trouble == Trouble::mpi_call ? std::string{struck()} + " failed"
                                                             : " failed: ";
    if (error.fault() != (of_memory ? Fault::no_memory : Fault::system) || !mentions(error.what(), words))
      abort_job("an error does not name its cause: " + std::string{error.what()});
    note_error();
  }

  /// Answers whether the call of hnbc went without an error.
  template <class Call>
  bool attempt(Call call) {
    try {
      const Running running{Code::hnbc};
      call();
    } catch (const Error& error) {
      return check(error), false;
    }
    return true;
  }

  /// A peer's error may come before the victim's own, and so before the end of its shortage.
  template <class Call>
  bool insist(Call call) {
    note_progress();
    return attempt(call) || attempt(call) || (record_.beyond_repair = true, false);
  }

  bool await(RequestHandle& request) {
    const bool right = attempt([&] {
      while (!request.test()) give_way();
    });
    return note_progress(), right;
  }

  bool await_through_mpi(Request& request) {
    MPI_Request handle = MPI_REQUEST_NULL;
    if (!attempt([&] { handle = request.to_mpi(); })) return await(request);
    attempt([&] {
      while (engine_->poll().pending) give_way();
    });
    // MPI has only the class of an error to give.
    return __real_PMPI_Wait(&handle, MPI_STATUS_IGNORE) == MPI_SUCCESS || (note_error(), false);
  }

  bool await_with_callback(RequestHandle& request) {
    int calls = 0;
    bool told_of_error = false;
    const bool attached = insist([&] {
      request.on_complete(
          [&](const std::optional<Error>& error) { ++calls, told_of_error = error.has_value(); });
    });
    const bool right = await(request);
    if (attached && (calls != 1 || told_of_error == right))
      abort_job("a callback did not tell how its request ended");
    return right;
  }

  void pass(microseconds time, bool polling) {
    for (const Instant end = current_time() + time; current_time() < end; give_way()) {
      if (polling) attempt([&] { engine_->poll(); });
    }
    note_progress();
  }

  void start(Flight& flight) {
    flight.trial.fill();
    const Arguments arguments = flight.trial.arguments();
    const auto persistent = [&] { return std::get_if<PersistentRequest>(&flight.request); };
    flight.started =
        persistent() != nullptr || insist([&] { flight.request = launch(flight.scenario, arguments); });
    if (persistent() != nullptr) flight.started = insist([&] { persistent()->start(); });
  }

  void finish(Flight& flight) {
    const auto succeeds = [&] {
      if (story_.twist == Twist::mpi_handles) return await_through_mpi(std::get<Request>(flight.request));
      return story_.twist == Twist::callbacks ? await_with_callback(flight.handle()) : await(flight.handle());
    };
    if (flight.started && succeeds()) {
      if (const testing::AssertionResult right = flight.trial.finish(); !right)
        abort_job("false success on rank " + std::to_string(current_rank()) + ": " + right.message());
    } else {
      flight.trial.wipe();
    }
  }

  void run_calls() {
    for (const Scenario& scenario : story_.calls) flights_.emplace_back(scenario, *venue_);
    for (const bool repeated : {false, true}) {
      for (Flight& flight : flights_) {
        start(flight);
        // The victim then has to keep what arrives for the calls that it has yet to make.
        if (repeated && is_victim_) pass(microseconds{50}, true);
      }
      if (repeated && !is_victim_ && story_.twist == Twist::absent_peers) pass(microseconds{3000}, false);
      for (Flight& flight : flights_) finish(flight);
    }
  }

  /// The first has the peers map the heap, and the later ones lend.
  void run_lent_calls() {
    constexpr std::size_t words = 20'000;
    std::vector<Word, allocator<Word>> input(words);
    std::vector<Word, allocator<Word>> output(words);
    for (Word salt = 0; salt < 3; ++salt) {
      std::ranges::copy(input_of(current_rank(), words, salt), input.begin());
      Request request;
      if (insist([&] { request = iallreduce(input, output, std::plus{}, venue_->comm(), {.key = 7}); }) &&
          await(request) && !same_words(output, folded(story_.ranks, words, salt)))
        abort_job("false success with lent buffers");
    }
  }

  /// It also shows that nothing writes to the buffers of a request that has ended.
  void run_last_call() {
    const Scenario sum{.collective = Collective::allreduce, .items = 100};
    Flight last{sum, *venue_};
    start(last);
    if (!last.started || !await(last.handle())) {
      record_.beyond_repair = true;
    } else if (!last.trial.finish()) {
      abort_job("false success in the last call");
    }
    for (Flight& flight : flights_) {
      if (!flight.trial.untouched()) abort_job("a write to the buffer of a request that had ended");
    }
    expose(true);
    for (Flight& flight : flights_) attempt([&] { flight.request = Request{}; });
    flights_.clear();
  }

  const Story& story_;
  Record& record_;
  const bool is_victim_ = current_rank() == record_.injection.victim;
  std::optional<Venue> venue_ = venue_of(story_);
  std::optional<Engine> engine_;
  std::list<Flight> flights_;
};

}  // namespace

Ending tell(const Story& story, std::uint64_t seed, const Injection& injection,
            const std::function<void()>& on_fatal) {
  Record record{injection};
  const auto end_if_fatal = [&] {
    if (record.victim_told && may_be_fatal(story, record)) on_fatal();
  };
  // With one processor for all, an idle rank lets the others run at once.
  const Job job{.seed = seed,
                .ranks = story.ranks,
                .eager_limit = story.eager_limit,
                .bindings = std::vector<Binding>(story.ranks, {0, 1}),
                .patience = std::chrono::milliseconds{12},
                .on_stuck = end_if_fatal};
  fake::hands_out_copies_of_types = story.twist == Twist::copied_types;
  plan(injection);
  int playing = story.ranks;
  run(job, [&](int /*rank*/) {
    Player{story, record}.play();
    if (--playing != 0 || !record.beyond_repair) return;
    end_if_fatal();
    abort_job("the engine did not recover");
  });
  return record.any_error ? Ending::recovered : Ending::right;
}

}  // namespace hnbc::test
