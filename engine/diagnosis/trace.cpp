#include "engine/diagnosis/trace.hpp"

#include <boost/container_hash/hash.hpp>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <random>

#include "engine/diagnosis/clock_offset.hpp"
#include "engine/diagnosis/words.hpp"
#include "engine/errors.hpp"
#include "engine/library/mpi_support.hpp"
#include "engine/library/together.hpp"

namespace hnbc::detail {
namespace {

using Json = nlohmann::json;
using std::chrono::nanoseconds;

std::string line_of(const Json& item) { return item.dump(-1, ' ', false, Json::error_handler_t::replace); }

nanoseconds wall_time() { return std::chrono::system_clock::now().time_since_epoch(); }

/// What rank 0 tells the others.
struct Timeline {
  nanoseconds offset;
  std::uint64_t engine;
};

/// Engines with different first ranks can only be lined up by the time of day, for which the file has one
/// origin. That lies a second back, so that no time comes out negative where the hosts disagree a little.
std::string heading_of_trace() {
  return line_of({{"ph", "M"},
                  {"name", "hnbc"},
                  {"pid", 0},
                  {"args", {{"origin_ns", (wall_time() - std::chrono::seconds{1}).count()}}}});
}

Timeline timeline_of(const TraceFile& file) {
  try {
    const nanoseconds origin{Json::parse(file.heading()).at("args").at("origin_ns").get<std::int64_t>()};
    std::random_device random;
    return {wall_time() - Trace::Clock::now().time_since_epoch() - origin,
            std::uint64_t{random()} << 32 | random()};
  } catch (const Json::exception&) {
    throw Error{Fault::setting, "HNBC_TRACE names a file that another program is writing"};
  }
}

}  // namespace

/// Each rank is a process, whose requests are async events since they overlap at will. Turns never overlap,
/// and are slices of one thread for each engine. A flow joins the first turns at the two ends of each
/// message.
class Trace::Writer {
 public:
  explicit Writer(Trace& trace) : trace_{trace} {
    const std::string rank = "rank " + std::to_string(trace.world_rank_);
    put({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", rank}}}});
    put({{"ph", "M"}, {"name", "process_sort_index"}, {"args", {{"sort_index", trace.world_rank_}}}});
    put({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", "steps"}}}});
  }

  void put_drop(std::uint64_t count, Clock::time_point until) {
    put({{"ph", "i"},
         {"s", "p"},
         {"cat", "trace"},
         {"name", "earlier events dropped"},
         {"ts", time_of(until)},
         {"args", {{"events", count}}}});
  }

  void put_event(const Event& event) {
    if (event.what == What::request || event.what == What::start || event.what == What::end)
      return put_request(event);
    put_turn(event);
  }

  void flush() { trace_.file_->append(std::exchange(text_, {})); }

 private:
  /// Short enough for the file's lock to be held only for a moment.
  static constexpr std::size_t batch_bytes = 1 << 20;

  /// Few enough bits for JavaScript's numbers.
  [[nodiscard]] std::uint64_t id_of(std::initializer_list<std::uint64_t> parts) const {
    std::size_t hash = trace_.engine_;
    boost::hash_range(hash, parts.begin(), parts.end());
    return (hash ^ hash >> 32) & ((std::uint64_t{1} << 52) - 1);
  }

  static std::string_view title_of(const Event& event) {
    return event.schedule ? std::string_view{*event.schedule} : collective_name(event.gist.signature);
  }

  static double microseconds(nanoseconds time) {
    return std::chrono::duration<double, std::micro>{time}.count();
  }
  [[nodiscard]] double time_of(Clock::time_point time) const {
    return microseconds(time.time_since_epoch() + trace_.offset_);
  }

  void put(Json item) {
    item["pid"] = trace_.world_rank_ + 1;  // viewers take 0 for the kernel
    item["tid"] = thread_;
    text_.append(",\n").append(line_of(item));
    if (text_.size() >= batch_bytes) flush();
  }

  void put_request(const Event& event) {
    const auto mark = [&](const char* phase, Clock::time_point time, Json arguments) {
      put({{"ph", phase},
           {"cat", "request"},
           {"name", title_of(event)},
           {"id2", {{"local", std::to_string(id_of({trace_.world_rank_, event.id}))}}},
           {"ts", time_of(time)},
           {"args", std::move(arguments)}});
    };
    if (event.what != What::end) {
      mark("b", event.start,
           {{"communicator", event.communicator ? *event.communicator : ""},
            {"call", Serials::describe(event.serial)},
            {"bytes", event.gist.size},
            {"algorithm", algorithm_name(event.gist.signature)}});
    }
    if (event.what != What::start)
      mark("e", event.end, event.error ? Json{{"error", reason_of(*event.error)}} : Json::object());
  }

  void put_turn(const Event& event) {
    Json slice{{"ph", "X"},
               {"cat", "step"},
               {"name", "send to laggards"},
               {"ts", time_of(event.start)},
               {"dur", microseconds(event.end - event.start)},
               {"args",
                {{"collective", title_of(event)},
                 {"call", Serials::describe(event.serial)},
                 {"offset", event.position},
                 {"bytes", event.bytes}}}};
    if (event.what == What::late_turn) return put(std::move(slice));

    const Plan& plan = *event.plan;
    const Task& task = plan.tasks[index(event.task)];
    slice["name"] = event.what == What::single_copy ? "single copy" : step_words(task);
    slice["args"]["step"] = index(event.task) + 1;
    std::vector<Json> flows;
    const auto add_message = [&](const char* key, const char* phase, const Endpoint& other, Rank from,
                                 Rank to) {
      const std::size_t peer = index(other.peer);
      slice["args"][key].push_back(peer < event.first_group ? peer : peer - event.first_group);
      if (event.position != 0) return;
      flows.push_back(
          {{"ph", phase},
           {"bp", "e"},
           {"cat", "message"},
           {"name", "message"},
           {"ts", time_of(event.start)},
           {"id", id_of({event.id, index(event.serial), index(from), index(to), index(other.ordinal)})}});
    };
    for (const Source& source : task.sources) {
      if (!source.inlet) continue;
      const Endpoint& sender = plan.inlets[index(*source.inlet)].endpoint;
      add_message("from", "f", sender, sender.peer, event.self);
    }
    for (const OutletId outlet : task.outlets) {
      const Endpoint& receiver = plan.outlets[index(outlet)].endpoint;
      add_message("to", "s", receiver, event.self, receiver.peer);
    }
    put(std::move(slice));
    for (Json& flow : flows) put(std::move(flow));
  }

  Trace& trace_;
  const std::uint64_t thread_ = id_of({trace_.world_rank_}) % 1'000'000'000 + 1'000'000'000;
  std::string text_;
};

Trace::Trace(MPI_Comm comm, const Settings& settings, const Topology& topology)
    : world_rank_{rank_in(MPI_COMM_WORLD)} {
  Timeline timeline{};
  file_.emplace(settings.trace_file, heading_of_trace());
  if (rank_in(comm) == 0) timeline = timeline_of(*file_);
  // All of it is touched now, so that no step pays for a page.
  events_.resize(settings.trace_events);
  check_in(comm);
  check_mpi(PMPI_Bcast(&timeline, sizeof timeline, MPI_BYTE, 0, comm), "MPI_Bcast");
  offset_ = timeline.offset + clock_offset(comm, topology);
  engine_ = timeline.engine;
}

void Trace::write() noexcept {
  const std::uint64_t count = std::exchange(count_, 0);
  const std::size_t kept = std::min<std::uint64_t>(count, events_.size());
  if (kept == 0 || !file_) return;
  const auto event = [&](std::size_t which) -> const Event& {
    return events_[(next_ + events_.size() - kept + which) % events_.size()];
  };
  try {
    Writer writer{*this};
    if (count != kept) writer.put_drop(count - kept, event(0).end);
    for (std::size_t which = 0; which < kept; ++which) writer.put_event(event(which));
    writer.flush();
  } catch (...) {
    std::fprintf(stderr, "%s; the trace of rank %zu ends here\n", current_error().what(), world_rank_);
    file_.reset();
  }
}

}  // namespace hnbc::detail
