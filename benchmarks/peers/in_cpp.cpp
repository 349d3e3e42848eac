// The racer that calls hnbc's C++ interface.

#include "../cases/native.hpp"
#include "hnbc/engine.hpp"
#include "racer.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const hnbc::Engine engine{MPI_COMM_WORLD};
  hnbc::bench::take_turns(hnbc::bench::native_call);
  return MPI_Finalize();
}
