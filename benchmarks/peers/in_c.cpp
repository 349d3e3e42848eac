// The racer that calls MPI's C interface.

#include "racer.hpp"

int main(int argc, char** argv) {
  using namespace hnbc::bench;
  MPI_Init(&argc, &argv);
  take_turns([](Case& c, Form form) -> std::function<void()> { return [&c, form] { c.run(form); }; });
  return MPI_Finalize();
}
