// Before MPI_Init and after MPI_Finalize. A process has one of each, so this program has one test.

#include <optional>

#include "support/engine_fixture.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/lsan_interface.h>
#endif

namespace hnbc::test {
namespace {

/// Destroyed after main() has returned.
std::optional<Engine> static_engine;

void open_engine() { const Engine engine{MPI_COMM_WORLD}; }

/// Has MPI_Finalize run one more sum, from the delete callback of an attribute.
void sum_in_finalize(bool& right) {
  const auto callback = [](MPI_Comm, int, void* result, void*) {
    *static_cast<bool*>(result) = Sum{100}.run();
    return int{MPI_SUCCESS};
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &right);
  MPI_Comm_free_keyval(&key);
}

TEST(Finalize, FinishesWhatIsPendingAndHandlesOutliveIt) {
  int value = 0;
  const auto call = [&] { (void)iallreduce(in_place, value, std::plus{}, MPI_COMM_WORLD); };
  EXPECT_TRUE(fails(Fault::no_engine, "between MPI_Init and MPI_Finalize", open_engine));
  EXPECT_TRUE(fails(Fault::no_engine, "after MPI_Init", call));

  MPI_Init(nullptr, nullptr);
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  static_engine = make_engine({mpi_messages, Config::least_chunk});
  const Variable report{"HNBC_REPORT", "1"};
  Engine engine = make_engine({shared_memory, Config::least_chunk});
  const Options options{.engine = &engine};
  bool right_in_finalize = false;
  sum_in_finalize(right_in_finalize);

  Comm comm = Comm::dup();
  Sum over_messages{5000, 1, comm};
  Sum over_memory{5000, 2, comm};
  Request checked = over_messages.start();
  const Request unchecked = over_memory.start(options);
  Future<int> future = iallreduce(1, std::plus{}, MPI_COMM_WORLD, options);
  comm.free();
  Word words[3]{};
  PersistentRequest persistent;
  {
#if defined(__SANITIZE_ADDRESS__)
    // The request pins its type until after MPI_Finalize, when nothing of MPI's can be freed any more.
    const __lsan::ScopedDisabler pinned_for_good;
#endif
    const MappedType type = strided_words(2, 2);
    const ComposeOp op{type};
    persistent =
        allreduce_init(in_place, buffer(words, 1, type.handle()), borrowed(op.handle()), MPI_COMM_WORLD);
  }
  const std::string printed = stderr_of(MPI_Finalize);

  EXPECT_EQ(static_cast<bool>(mentions(printed, "hnbc: served 2 collectives\n")), rank == 0) << printed;
  EXPECT_TRUE(right_in_finalize);
  EXPECT_TRUE(checked.test());
  EXPECT_TRUE(over_messages.right() && over_memory.right());
  EXPECT_EQ(future.get(), ranks);
  EXPECT_FALSE(engine.poll().pending);
  EXPECT_TRUE(fails(Fault::no_engine, "engine is gone", [&] { persistent.start(); }));
  EXPECT_TRUE(fails(Fault::no_engine, "no engine covers", call));
  EXPECT_TRUE(fails(Fault::no_engine, "between MPI_Init and MPI_Finalize", open_engine));
}

}  // namespace
}  // namespace hnbc::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
