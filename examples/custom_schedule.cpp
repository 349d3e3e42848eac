// A sharded optimiser step as one request: each rank gets the sum of its part of the gradients, updates that
// part of the weights with a momentum that only it keeps, and shares the new weights.

#include <cstdio>
#include <functional>
#include <hnbc/hnbc.hpp>
#include <span>
#include <vector>

namespace {

constexpr float rate = 0.125F;
constexpr float decay = 0.5F;

/// `momentum` has an item for each of this rank's weights.
hnbc::Schedule sharded_sgd(std::vector<float>& momentum) {
  const auto descend = [&momentum](std::span<const float> sums, std::span<float> weights, std::size_t first) {
    for (std::size_t i = 0; i < weights.size(); ++i) {
      momentum[first + i] = decay * momentum[first + i] + sums[i];
      weights[i] -= rate * momentum[first + i];
    }
  };
  const auto write = [descend](hnbc::Builder& b) {
    const hnbc::Region mine = b.output().part(b.rank(), b.ranks());
    const hnbc::Region sums = b.reduce_scatter(b.input(), b.scratch(mine.size()));
    b.update<float>(sums, mine, descend);
    b.allgather(mine, b.output());
  };
  return {"sharded_sgd", write};
}

/// An allreduce from single steps: the sum grows along the ranks, and the last one sends it to all.
void chain_allreduce(hnbc::Builder& b) {
  const int last = b.ranks() - 1;
  hnbc::Region sum = b.input();
  if (b.rank() != 0) sum = b.op({b.recv(b.scratch(sum.size()), b.rank() - 1), sum}, b.output());
  if (b.rank() != last) b.send(sum, b.rank() + 1);
  b.bcast(b.rank() == last ? b.copy(sum, b.output()) : b.output(), last);
}

/// It needs no MPI, and throws if something is wrong.
void verify_schedules() {
  std::vector<float> unused;
  for (int ranks = 1; ranks <= 16; ++ranks) {
    hnbc::Scenario scenario{.ranks = ranks, .input = {1001}, .output = {1001}, .nodes = {0, 0, 1, 1}};
    hnbc::verify(sharded_sgd(unused), scenario);
    scenario.computes = hnbc::Computes::allreduce;
    hnbc::verify({"chain", chain_allreduce}, scenario);
  }
}

float gradient_of(int rank, int step, std::size_t item) {
  return static_cast<float>((rank + step + item) % 7);
}

/// The same steps for one weight, without hnbc. These numbers never round.
float expected_weight(int ranks, int steps, std::size_t item) {
  float weight = 1;
  float momentum = 0;
  for (int step = 0; step < steps; ++step) {
    momentum *= decay;
    for (int rank = 0; rank < ranks; ++rank) momentum += gradient_of(rank, step, item);
    weight -= rate * momentum;
  }
  return weight;
}

std::size_t count_wrong_weights(int rank, int ranks) {
  constexpr std::size_t count = 300'001;
  constexpr int steps = 5;
  std::vector<float> gradients(count), weights(count, 1), momentum(count / ranks + 1);
  hnbc::PersistentRequest step =
      hnbc::run_init(sharded_sgd(momentum), gradients, weights, std::plus{}, MPI_COMM_WORLD);
  for (int number = 0; number < steps; ++number) {
    for (std::size_t i = 0; i < count; ++i) gradients[i] = gradient_of(rank, number, i);
    step.start();
    step.wait();
  }

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) wrong += weights[i] != expected_weight(ranks, steps, i) ? 1 : 0;
  return wrong;
}

}  // namespace

int main(int argc, char** argv) {
  verify_schedules();

  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  hnbc::Engine engine{MPI_COMM_WORLD};

  const std::size_t wrong = count_wrong_weights(rank, ranks);
  std::size_t all_wrong = 0;
  hnbc::irun({"chain", chain_allreduce}, wrong, all_wrong, std::plus{}, MPI_COMM_WORLD).wait();
  if (rank == 0) std::printf("wrong weights on %d ranks: %zu\n", ranks, all_wrong);
  MPI_Finalize();
  return wrong == 0 && all_wrong == 0 ? 0 : 1;
}
