// One library's side of the race. Every rank reads each turn, a line of names and values, from a socket of
// its own, and answers with the median time, the length of the turn and whether its results were right.

#include "racer.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "../../tools/race.hpp"
#include "start_line.hpp"

namespace hnbc::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Settings = std::map<std::string, std::string>;

std::optional<StartLine> start_line;

int size_of_world() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

/// The cases of one cell, which are either all in flight at once or used one after another.
class Cell {
 public:
  explicit Cell(Settings its_settings) : settings_{std::move(its_settings)} {
    const auto row = std::ranges::find(rows(), settings_.at("collective"), &Row::name);
    if (row == rows().end()) throw std::invalid_argument{"no such collective"};
    const std::map<std::string, Counts> counts{
        {"uneven", Counts::uneven}, {"skewed", Counts::skewed}, {"sparse", Counts::sparse}};
    Shape shape{.bytes = number("bytes"),
                .item = settings_.at("item"),
                .operation = settings_.at("op"),
                .counts = counts.at(settings_.at("counts")),
                .shift = number("shift"),
                .in_place = number("in_place") != 0,
                .inter = number("inter") != 0};
    for (std::size_t made = 0; made < number("cases"); ++made) {
      cases_.emplace_back(*row, shape);
      if (settings_.at("vary") == "sizes") shape.bytes += cases_.back().item.bytes;
      if (settings_.at("vary") == "roots") shape.root = (shape.root + 1) % size_of_world();
    }
  }

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool was_right() const { return right_; }

  /// The median time for one collective, from when the last rank starts it.
  double take_turn(Interface interface, Form form, int calls) {
    const bool together = number("in_flight") != 0;
    const std::chrono::microseconds delay{number("late")};
    std::function<void()> run = together ? all_in_flight(form) : one_by_one(interface, form);
    if (delay.count() > 0 && cases_.front().rank == size_of_world() - 1)
      run = [delay, run] { spin_until(Clock::now() + delay), run(); };

    const std::size_t batch = together ? cases_.size() : 1;
    tools::Job job{.contenders = {{"", run}}, .calls_per_round = calls};
    // The race's own count of calls starts again in each turn, and so might repeat an input.
    job.prepare = [&](int) {
      ++call_;
      current_ = call_ * batch % cases_.size();
      for (std::size_t i = 0; i < batch; ++i) cases_[current_ + i].prepare(call_ + static_cast<int>(i));
    };
    job.check = [&](int) {
      for (std::size_t i = 0; i < batch; ++i)
        right_ &= cases_[current_ + i].is_right(call_ + static_cast<int>(i));
      return true;
    };
    job.afterwards = [] { start_line->wait_for_others(); };
    job.barrier = [](MPI_Comm) { return start_line->start_together(), MPI_SUCCESS; };
    right_ = true;
    tools::Race race{std::move(job)};
    race.run_round();
    return (race.median(0) - std::chrono::duration<double>{delay}.count()) / static_cast<double>(batch);
  }

 private:
  [[nodiscard]] std::size_t number(const std::string& name) const { return std::stoul(settings_.at(name)); }

  std::function<void()> all_in_flight(Form form) {
    return [this, form, requests = std::vector<MPI_Request>(cases_.size())]() mutable {
      std::ranges::transform(cases_, requests.begin(), [form](Case& c) { return c.start(form); });
      MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    };
  }

  std::function<void()> one_by_one(Interface interface, Form form) {
    std::vector<std::function<void()>> runs;
    for (Case& c : cases_) runs.push_back(interface(c, form));
    if (runs.size() == 1) return runs.front();
    return [this, runs] { runs[current_](); };
  }

  Settings settings_;
  std::deque<Case> cases_;
  std::size_t current_ = 0;
  int call_ = 0;
  bool right_ = true;
};

int connect_to(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int link = socket(AF_UNIX, SOCK_STREAM, 0);
  if (connect(link, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error{errno, std::generic_category(), path};
  return link;
}

}  // namespace

void take_turns(Interface interface) try {
  const char* directory = std::getenv("RACE_DIRECTORY");
  if (directory == nullptr) throw std::runtime_error{"this program is started by scripts/race"};
  start_line.emplace(std::string{directory} + "/start_line", size_of_world(),
                     std::getenv("RACE_CROWDED") != nullptr);
  const int link = connect_to(std::string{directory} + "/socket");
  std::FILE* turns = fdopen(link, "r");
  const std::map<std::string, Form> forms{
      {"nonblocking", Form::nonblocking}, {"blocking", Form::blocking}, {"persistent", Form::persistent}};

  std::optional<Cell> cell;
  for (char line[1024]; std::fgets(line, sizeof line, turns) != nullptr;) {
    std::istringstream words{line};
    std::string form;
    int calls = 0;
    words >> form >> calls;
    Settings settings;
    for (std::string name; words >> name;) words >> settings[name];
    if (!cell || cell->settings() != settings) cell.emplace(settings);

    start_line->wait_for_others();
    const auto start = Clock::now();
    const double median = cell->take_turn(interface, forms.at(form), calls);
    const std::chrono::duration<double> length = Clock::now() - start;
    const bool right = cell->was_right();
    if (settings.at("keep") == "0") cell.reset();
    start_line->wait_for_others();
    dprintf(link, "%g %g %d\n", median, length.count(), right ? 1 : 0);
  }
  std::fclose(turns);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace hnbc::bench
