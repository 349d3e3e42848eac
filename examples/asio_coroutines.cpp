// Coroutines on Boost.Asio that each make collectives of their own, in whatever order they come to run.

#include <chrono>
#include <cstdio>
#include <exception>
#include <functional>
#include <hnbc/asio.hpp>
#include <hnbc/hnbc.hpp>
#include <vector>

// After hnbc's header, which brings the <utility> that Boost 1.74 forgets.
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace asio = boost::asio;

namespace {

/// Answers whether its sums were right.
asio::awaitable<bool> task(int id, int rank, int ranks) {
  // Even and odd ranks wake their tasks in opposite orders.
  asio::steady_timer timer{co_await asio::this_coro::executor};
  timer.expires_after(std::chrono::milliseconds{rank % 2 == 0 ? id : 4 - id});
  co_await timer.async_wait(asio::use_awaitable);

  const hnbc::Options options{.key = id};
  hnbc::Future<int> total = hnbc::iallreduce(id, std::plus{}, MPI_COMM_WORLD, options);
  const int sum = co_await hnbc::async_wait(total, asio::use_awaitable);

  std::vector<int> values(10'000, rank == 0 ? sum : 0);
  co_await hnbc::async_wait(hnbc::ibcast(values, 0, MPI_COMM_WORLD, options), asio::use_awaitable);
  co_return !total.active() && values.back() == id * ranks;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hnbc::Engine engine{MPI_COMM_WORLD};

  constexpr int tasks = 4;
  int right = 0;
  asio::io_context context;
  for (int id = 0; id < tasks; ++id) {
    asio::co_spawn(context, task(id, rank, ranks), [&](const std::exception_ptr& error, bool was_right) {
      right += !error && was_right ? 1 : 0;
    });
  }
  while (!context.stopped()) {
    // With no collective pending, the host may block for its own events.
    engine.poll().pending ? context.poll() : context.run_one();
  }

  if (rank == 0) std::printf("%d of %d tasks got the right sums\n", right, tasks);
  MPI_Finalize();
  return right == tasks ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
