// Every collective on doubles through the C++ interface, in each of its forms, beside the MPI library's.

#include <mpi.h>

#include <memory>

#include "cases/native.hpp"
#include "harness.hpp"

namespace hnbc::bench {
namespace {

enum class Setting { plain, in_place, persistent, inter, across_hosts };

/// A copy of MPI_COMM_WORLD on which Open MPI prefers one of its components. It is left to MPI_Finalize.
MPI_Comm preferring(const char* component) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "ompi_comm_coll_preference", component);
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &made);
  MPI_Info_free(&info);
  return made;
}

MPI_Comm han() {
  static MPI_Comm comm = preferring("han");
  return comm;
}

MPI_Comm adapt() {
  static MPI_Comm comm = preferring("adapt");
  return comm;
}

bool adapt_has(std::string_view collective) { return collective == "bcast" || collective == "reduce"; }

std::vector<Contender> contenders_for(Case& c, Setting setting) {
  const Form form = setting == Setting::persistent ? Form::persistent : Form::nonblocking;
  std::vector<Contender> all{{"hnbc", native_call(c, form)}, {"mpi", [&c, form] { c.run(form); }}};
  if (setting == Setting::across_hosts) {
    all.push_back({"han_blocking", [&c] { c.row.call(c, Form::blocking, han(), nullptr); }});
    if (adapt_has(c.row.name)) {
      all.push_back({"adapt", [&c] {
                       start_and_wait([&c](MPI_Request* request) {
                         c.row.call(c, Form::nonblocking, adapt(), request);
                       });
                     }});
    }
  } else if (setting != Setting::persistent) {
    all.push_back({"mpi_blocking", [&c] { c.run(Form::blocking); }});
  }
  return all;
}

Job job_for(const Row& row, Setting setting, std::size_t bytes) {
  const auto c = std::make_shared<Case>(
      row,
      Shape{.bytes = bytes, .in_place = setting == Setting::in_place, .inter = setting == Setting::inter});
  Job job{.contenders = contenders_for(*c, setting),
          .calls_per_round = calls_for(bytes * static_cast<std::size_t>(world_size() / 2))};
  if (setting == Setting::across_hosts) job.calls_per_round = (job.calls_per_round + 2) / 3;
  job.prepare = [c](int call) { c->prepare(call); };
  job.check = [c](int call) { return c->is_right(call); };
  return job;
}

void add_sizes(const std::string& family, const Row& row, Setting setting) {
  for (const std::size_t bytes : {8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20}) {
    add_race(family, std::string{row.name} + "/" + std::to_string(bytes),
             [&row, setting, bytes] { return job_for(row, setting, bytes); });
    if (row.name == "barrier") break;
  }
}

}  // namespace

void add_collective_races() {
  for (const Row& row : rows()) {
    add_sizes((row.traits & headline) != 0  ? "ten"
              : (row.traits & on_ring) != 0 ? "neighbours"
                                            : "others",
              row, Setting::plain);
    if ((row.traits & headline) != 0 && spans_hosts()) add_sizes("hosts", row, Setting::across_hosts);
    if ((row.traits & has_in_place) != 0) add_sizes("in_place", row, Setting::in_place);
    if ((row.traits & headline) != 0) add_sizes("persistent", row, Setting::persistent);
    if ((row.traits & has_inter) != 0 && world_size() % 2 == 0) add_sizes("inter", row, Setting::inter);
  }
  for (const Row& row : rows()) {
    if ((row.traits & headline) == 0 || row.name == "barrier") continue;
    for (const std::size_t bytes : {16 << 20, 160 << 20}) {
      add_peak_memory(std::string{row.name} + "/" + std::to_string(bytes),
                      [&row, bytes] { return job_for(row, Setting::plain, bytes); });
    }
  }
}

}  // namespace hnbc::bench
