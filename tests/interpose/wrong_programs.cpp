// Plain MPI programs for two ranks, each with one deliberate bug. The argument picks one.
// docs/troubleshooting.md has what hnbc says to each.

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <string>

namespace {

int rank = 0;
MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
std::array<int, 8> in{1, 2, 3, 4, 5, 6, 7, 8};
std::array<int, 8> out{};

/// Most of the programs go on after their error, since an abort takes a launcher seconds.
void note_error(MPI_Comm* /*comm*/, int* /*code*/, ...) {
  std::fputs("the error handler was called\n", stderr);
}

MPI_Comm copy_of_world(const char* name) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &group);
  MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &copy);
  MPI_Comm_set_name(copy, name);
  MPI_Comm_set_errhandler(copy, handler);
  return copy;
}

void collective() {
  if (rank == 0) MPI_Reduce(in.data(), out.data(), 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) MPI_Allreduce(in.data(), out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void order() {
  std::array<MPI_Request, 2> requests{};
  if (rank == 0) MPI_Ibarrier(MPI_COMM_WORLD, requests.data());
  MPI_Ibcast(in.data(), 1, MPI_INT, 0, MPI_COMM_WORLD, &requests[1]);
  if (rank != 0) MPI_Ibarrier(MPI_COMM_WORLD, requests.data());
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

void form() {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 0) MPI_Ibarrier(MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void root() { MPI_Bcast(in.data(), 1, MPI_INT, rank, MPI_COMM_WORLD); }

void op() { MPI_Allreduce(in.data(), out.data(), 1, MPI_INT, rank == 0 ? MPI_MAX : MPI_MIN, MPI_COMM_WORLD); }

void count() { MPI_Bcast(in.data(), rank == 0 ? 3 : 8, MPI_INT, 0, MPI_COMM_WORLD); }

void total_count() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Gather(in.data(), 2, MPI_INT, out.data(), 2 + 2 * rank, MPI_INT, 1, MPI_COMM_WORLD);
}

void counts() {
  const std::array<int, 2> mine{1, rank == 0 ? 3 : 1};
  const std::array<int, 2> offsets{0, 4};
  const std::array<int, 2> guessed{1, 1};
  MPI_Alltoallv(in.data(), mine.data(), offsets.data(), MPI_INT, out.data(), guessed.data(), offsets.data(),
                MPI_INT, MPI_COMM_WORLD);
}

void type() { MPI_Bcast(in.data(), 2, rank == 0 ? MPI_INT : MPI_FLOAT, 0, MPI_COMM_WORLD); }

void members() {
  const std::array<int, 2> lengths{1, 1};
  const std::array<MPI_Aint, 2> offsets{0, 8};
  const std::array<MPI_Datatype, 3> types{MPI_INT, MPI_DOUBLE, MPI_INT};
  MPI_Datatype record = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), offsets.data(), &types[rank], &record);
  MPI_Type_commit(&record);
  MPI_Bcast(in.data(), 1, record, 0, MPI_COMM_WORLD);
}

void in_place() {
  MPI_Allreduce(rank == 0 ? MPI_IN_PLACE : in.data(), out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void neighbours() {
  const int other = 1 - rank;
  const int weight = 1;
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, &weight, rank, &other, &weight, MPI_INFO_NULL, 0,
                                 &graph);
  MPI_Comm_set_name(graph, "halo");
  MPI_Comm_set_errhandler(graph, handler);
  MPI_Neighbor_allgather(in.data(), 1, MPI_INT, out.data(), 1, MPI_INT, graph);
}

void send_buffer() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(in.data(), out.data(), 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  if (rank == 1) in[2] = 0;
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void absent() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
  MPI_Request request = MPI_REQUEST_NULL;
  while (rank == 1) pause();
  MPI_Iallreduce(in.data(), out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void buffering() {
  if (rank == 1) MPI_Recv(out.data(), 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(in.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Send(in.data(), 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

void communicator() {
  MPI_Comm rows = copy_of_world("rows");
  MPI_Barrier(rank == 0 ? rows : MPI_COMM_WORLD);
}

void skipped() {
  MPI_Comm rows = copy_of_world("rows");
  if (rank == 0) MPI_Barrier(rows);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> programs{{"collective", collective},
                                                   {"order", order},
                                                   {"form", form},
                                                   {"root", root},
                                                   {"op", op},
                                                   {"count", count},
                                                   {"total_count", total_count},
                                                   {"counts", counts},
                                                   {"type", type},
                                                   {"members", members},
                                                   {"in_place", in_place},
                                                   {"neighbours", neighbours},
                                                   {"send_buffer", send_buffer},
                                                   {"absent", absent},
                                                   {"buffering", buffering},
                                                   {"communicator", communicator},
                                                   {"skipped", skipped}};
  if (argc == 1) {
    for (const auto& program : programs) std::puts(program.first.c_str());
    return 0;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_create_errhandler(note_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  programs.at(argv[1])();
  return MPI_Finalize();
}
