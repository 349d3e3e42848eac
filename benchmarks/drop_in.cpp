// What the drop-in costs: beside the C++ interface, and in messages while no collective is pending.

#include <memory>
#include <string_view>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"
#include "library.hpp"

namespace hnbc::bench {
namespace {

constexpr int calls = 200;

using Hook = int (*)();
using HookCall = int (*)(Hook);

/// What hnbc has put into Open MPI's progress loop.
Hook drop_in_hook = nullptr;
Hook library_hook = nullptr;

/// Makes that loop as it is with the drop-in alone, or without hnbc.
void keep_only(Hook kept) {
  static const auto add = reinterpret_cast<HookCall>(library_function("opal_progress_register"));
  static const auto remove = reinterpret_cast<HookCall>(library_function("opal_progress_unregister"));
  if (add == nullptr) return;
  for (const Hook hook : {drop_in_hook, library_hook}) remove(hook);
  if (kept != nullptr) add(kept);
}

enum class Way { blocking, nonblocking, persistent };

Job overhead(Way way, MPI_Comm comm) {
  struct State {
    ~State() { MPI_Request_free(&handle); }
    double in = 1;
    double out = 0;
    PersistentRequest persistent;
    MPI_Request handle = MPI_REQUEST_NULL;
  };
  const auto s = std::make_shared<State>();
  s->persistent = allreduce_init(s->in, s->out, std::plus{}, comm);
  PERSISTENT(Allreduce)(&s->in, &s->out, 1, MPI_DOUBLE, MPI_SUM, comm, MPI_INFO_NULL, &s->handle);
  const auto pair = [](auto through_cpp, auto through_drop_in) {
    return Job{{{"hnbc", repeated(calls, through_cpp)}, {"drop_in", repeated(calls, through_drop_in)}}};
  };
  const auto once = [s, comm] { iallreduce(s->in, s->out, std::plus{}, comm).wait(); };
  if (way == Way::blocking)
    return pair(once, [s, comm] { MPI_Allreduce(&s->in, &s->out, 1, MPI_DOUBLE, MPI_SUM, comm); });
  if (way == Way::nonblocking) {
    return pair(once, [s, comm] {
      start_and_wait([&](MPI_Request* request) {
        MPI_Iallreduce(&s->in, &s->out, 1, MPI_DOUBLE, MPI_SUM, comm, request);
      });
    });
  }
  return pair([s] { s->persistent.start(), s->persistent.wait(); },
              [s] { MPI_Start(&s->handle), MPI_Wait(&s->handle, MPI_STATUS_IGNORE); });
}

/// Half a round trip of 8 bytes between ranks 0 and 1.
template <class Send, class Receive>
Contender ping_pong(const char* name, const Hook& hook, Send send, Receive receive) {
  return {name, [=, rank = world_rank()] {
            keep_only(hook);
            double item = 0;
            for (int done = 0; rank < 2 && done < calls; ++done) {
              if (done % 2 == rank) {
                send(&item, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
              } else {
                receive(&item, 1 - rank);
              }
            }
          }};
}

Job messages(Way way) {
  const auto receiving = [way](auto receive, auto start, auto wait) {
    return [=](double* item, int from) {
      if (way == Way::blocking)
        return receive(item, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Request request = MPI_REQUEST_NULL;
      start(item, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, &request);
      return wait(&request, MPI_STATUS_IGNORE);
    };
  };
  return {
      .contenders = {ping_pong("hnbc", drop_in_hook, &MPI_Send, receiving(&MPI_Recv, &MPI_Irecv, &MPI_Wait)),
                     ping_pong("mpi", nullptr, LIBRARY(MPI_Send),
                               receiving(LIBRARY(MPI_Recv), LIBRARY(MPI_Irecv), LIBRARY(MPI_Wait)))},
      .afterwards = [] { keep_only(drop_in_hook); }};
}

}  // namespace

/// These come last, since they take libhnbc's hook out of Open MPI.
void add_drop_in_races() {
  for (const auto& [way, name] : {std::pair{Way::blocking, "blocking"},
                                  {Way::nonblocking, "nonblocking"},
                                  {Way::persistent, "persistent"}}) {
    add_race(
        "drop_in_call", std::string{"self/"} + name, [way = way] { return overhead(way, MPI_COMM_SELF); },
        calls);
    add_race(
        "drop_in_call", std::string{"world/"} + name, [way = way] { return overhead(way, MPI_COMM_WORLD); },
        calls);
  }
  if (world_size() < 2) return;
  add_race(
      "drop_in_message", "recv", [] { return messages(Way::blocking); }, calls);
  add_race(
      "drop_in_message", "wait", [] { return messages(Way::nonblocking); }, calls);
}

}  // namespace hnbc::bench

#if defined(OPEN_MPI)
/// Stands before Open MPI's own, to learn hnbc's hooks.
extern "C" int opal_progress_register(hnbc::bench::Hook hook) {
  using namespace hnbc::bench;
  Dl_info owner{};
  dladdr(reinterpret_cast<void*>(hook), &owner);
  const std::string_view path = owner.dli_fname;
  if (path.find("libhnbc_mpi.so") != std::string_view::npos) drop_in_hook = hook;
  if (path.find("libhnbc.so") != std::string_view::npos) library_hook = hook;
  return reinterpret_cast<HookCall>(dlsym(RTLD_NEXT, "opal_progress_register"))(hook);
}
#endif
