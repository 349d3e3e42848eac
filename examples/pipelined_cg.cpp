// Solves for a known answer with the solver of pipelined_cg.hpp.

#include "pipelined_cg.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const hnbc::Engine engine{MPI_COMM_WORLD};
  MPI_Comm line = cg::line_of_all_ranks();
  int rank = 0;
  MPI_Comm_rank(line, &rank);

  constexpr std::size_t side = 32;
  cg::Vector answer(side * side);
  for (std::size_t at = 0; at < answer.size(); ++at)
    answer[at] = std::sin(rank + 0.01 * static_cast<double>(at));
  cg::Solver solver{side, side, line};
  cg::Vector b(answer.size());
  solver.apply(answer, b);
  // Row sums vanish inside the grid only if the halos have come.
  cg::Vector row_sums(answer.size());
  solver.apply(cg::Vector(answer.size(), 1), row_sums);
  const bool coupled = row_sums[1] == (rank == 0 ? 1 : 0);

  cg::Vector x;
  const int iterations = solver.solve(b, x, 1e-10, 2000);
  const double own_error =
      std::transform_reduce(x.begin(), x.end(), answer.begin(), 0.0, std::plus{},
                            [](double got, double wanted) { return std::abs(got - wanted); });
  const double error = hnbc::iallreduce(own_error, hnbc::max, line).get() / (side * side);
  if (rank == 0) std::printf("mean error %.1e after %d iterations\n", error, iterations);
  MPI_Comm_free(&line);
  MPI_Finalize();
  return coupled && error < 1e-7 ? 0 : 1;
}
