#include "mpi_trial.hpp"

#include "fixture.hpp"

namespace hnbc::test {
namespace {

/// One buffer in MPI's terms. Its arrays are overwritten when it goes.
template <class Count, class Offset>
struct MpiBuffer {
  MpiBuffer(const Buffer<void>& buffer, const Tables& tables)
      : address{buffer.address},
        type{buffer.type},
        count{tables.counts.empty() ? 0 : tables.counts.front()},
        counts(tables.counts.begin(), tables.counts.end()),
        offsets(tables.offsets.begin(), tables.offsets.end()),
        addresses(tables.offsets.begin(), tables.offsets.end()),
        types{tables.types} {}
  ~MpiBuffer() {
    std::ranges::fill(counts, -1);
    std::ranges::fill(offsets, -1);
    std::ranges::fill(addresses, -1);
    std::ranges::fill(types, MPI_DATATYPE_NULL);
  }

  void* address;
  MPI_Datatype type;
  Count count;
  std::vector<Count> counts;
  std::vector<Offset> offsets;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Datatype> types;
};

}  // namespace

// clang-format off
#define IN_FORMS(whole, start, init, ...)                                         \
  return scenario_.persistent    ? init(__VA_ARGS__, MPI_INFO_NULL, &request_)    \
       : form_ == Form::blocking ? whole(__VA_ARGS__) : start(__VA_ARGS__, &request_)
#define PLAIN(Name, name, ...) IN_FORMS(MPI_##Name, MPI_I##name, PERSISTENT(Name), __VA_ARGS__)
#if MPI_VERSION >= 4
#define CASE(Name, name, ...)                                                                                  \
  case Collective::name:                                                                                       \
    if constexpr (std::same_as<Count, int>) { PLAIN(Name, name, __VA_ARGS__, given.comm); }                    \
    else { IN_FORMS(MPI_##Name##_c, MPI_I##name##_c, MPI_##Name##_init_c, __VA_ARGS__, given.comm); }
#else
#define CASE(Name, name, ...) case Collective::name: PLAIN(Name, name, __VA_ARGS__, given.comm);
#endif
#define EQUAL(b) (b).address, (b).count, (b).type
#define COUNTED(b) (b).address, (b).counts.data(), (b).offsets.data(), (b).type
#define TYPED(b, places) (b).address, (b).counts.data(), (b).places.data(), (b).types.data()

template <class Count, class Offset>
int MpiTrial::call() {
  const Arguments given = trial_.arguments();
  MpiBuffer<Count, Offset> in{given.send, given.send_tables};
  MpiBuffer<Count, Offset> out{given.receive, given.receive_tables};
  const auto& either = in.type != MPI_DATATYPE_NULL ? in : out;
  MPI_Op op = given.op == OpForm::borrowed ? given.user_op : MPI_SUM;
  switch (scenario_.collective) {
    case Collective::barrier: PLAIN(Barrier, barrier, given.comm);
    CASE(Bcast, bcast, EQUAL(out), given.root)
    CASE(Reduce, reduce, in.address, out.address, either.count, either.type, op, given.root)
    CASE(Allreduce, allreduce, in.address, out.address, either.count, either.type, op)
    CASE(Reduce_scatter, reduce_scatter, in.address, out.address, in.counts.data(), either.type, op)
    CASE(Reduce_scatter_block, reduce_scatter_block, in.address, out.address, either.count, either.type, op)
    CASE(Scan, scan, in.address, out.address, either.count, either.type, op)
    CASE(Exscan, exscan, in.address, out.address, either.count, either.type, op)
    CASE(Gather, gather, EQUAL(in), EQUAL(out), given.root)
    CASE(Gatherv, gatherv, EQUAL(in), COUNTED(out), given.root)
    CASE(Scatter, scatter, EQUAL(in), EQUAL(out), given.root)
    CASE(Scatterv, scatterv, COUNTED(in), EQUAL(out), given.root)
    CASE(Allgather, allgather, EQUAL(in), EQUAL(out))
    CASE(Allgatherv, allgatherv, EQUAL(in), COUNTED(out))
    CASE(Alltoall, alltoall, EQUAL(in), EQUAL(out))
    CASE(Alltoallv, alltoallv, COUNTED(in), COUNTED(out))
    CASE(Alltoallw, alltoallw, TYPED(in, offsets), TYPED(out, offsets))
    CASE(Neighbor_allgather, neighbor_allgather, EQUAL(in), EQUAL(out))
    CASE(Neighbor_allgatherv, neighbor_allgatherv, EQUAL(in), COUNTED(out))
    CASE(Neighbor_alltoall, neighbor_alltoall, EQUAL(in), EQUAL(out))
    CASE(Neighbor_alltoallv, neighbor_alltoallv, COUNTED(in), COUNTED(out))
    CASE(Neighbor_alltoallw, neighbor_alltoallw, TYPED(in, addresses), TYPED(out, addresses))
  }
  return MPI_ERR_OTHER;
}
// clang-format on

MpiTrial::~MpiTrial() {
  if (request_ != MPI_REQUEST_NULL) MPI_Request_free(&request_);
}

void MpiTrial::start() {
  if (!persistent()) trial_.fill();
  auto make = &MpiTrial::call<int, int>;
#if MPI_VERSION >= 4
  if (counts_ == Counts::large) make = &MpiTrial::call<MPI_Count, MPI_Aint>;
#endif
  if (request_ == MPI_REQUEST_NULL) {
    EXPECT_EQ((this->*make)(), MPI_SUCCESS);
  }
  if (persistent()) trial_.fill(), MPI_Start(&request_);
}

testing::AssertionResult MpiTrial::finish() {
  test::finish(request_);
  EXPECT_EQ(request_ != MPI_REQUEST_NULL, persistent());
  return trial_.finish();
}

void expect_all_right_in_mpi(const Venue& venue, const Scenario& scenario) {
  for_each_collective(venue, scenario, [&](const Scenario& each) {
    for (const Form form : {Form::nonblocking, Form::blocking})
      EXPECT_TRUE(MpiTrial(each, venue, form).run());
  });
}

}  // namespace hnbc::test
