// The ten headline collectives, in what scripts/race cannot show: across hosts, and the memory that they
// take.

#include <mpi.h>

#include <memory>

#include "cases/native.hpp"
#include "harness.hpp"

namespace hnbc::bench {
namespace {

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

Job on_hnbc(const std::shared_ptr<Case>& c) {
  return {.contenders = {{"hnbc", native_call(*c, Form::nonblocking)}},
          .prepare = [c](int call) { c->prepare(call); },
          .check = [c](int call) { return c->is_right(call); }};
}

Job across_hosts(const Row& row, std::size_t bytes) {
  const auto shared = std::make_shared<Case>(row, Shape{.bytes = bytes});
  Case& c = *shared;
  Job job = on_hnbc(shared);
  job.calls_per_round = (calls_for(bytes * static_cast<std::size_t>(world_size() / 2)) + 2) / 3;
  job.contenders.push_back({"mpi", [&c] { c.run(Form::nonblocking); }});
  job.contenders.push_back({"han_blocking", [&c] { c.row.call(c, Form::blocking, han(), nullptr); }});
  if (row.name == "bcast" || row.name == "reduce") {
    const auto start = [&c](MPI_Request* request) { c.row.call(c, Form::nonblocking, adapt(), request); };
    job.contenders.push_back({"adapt", [start] { start_and_wait(start); }});
  }
  return job;
}

std::string cell_name(const Row& row, std::size_t bytes) {
  return std::string{row.name} + "/" + std::to_string(bytes);
}

}  // namespace

void add_collective_races() {
  for (const Row& row : rows()) {
    if ((row.traits & headline) == 0 || !spans_hosts()) continue;
    for (const std::size_t bytes : {8, 1 << 10, 8 << 10, 64 << 10, 1 << 20, 16 << 20}) {
      add_race("hosts", cell_name(row, bytes), [&row, bytes] { return across_hosts(row, bytes); });
      if (row.name == "barrier") break;
    }
  }
  for (const Row& row : rows()) {
    if ((row.traits & headline) == 0 || row.name == "barrier") continue;
    for (const std::size_t bytes : {16 << 20, 160 << 20}) {
      add_peak_memory(cell_name(row, bytes),
                      [&row, bytes] { return on_hnbc(std::make_shared<Case>(row, Shape{.bytes = bytes})); });
    }
  }
}

}  // namespace hnbc::bench
