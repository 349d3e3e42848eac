// Prints the files that making an engine has opened or mapped, then has its last rank killed mid-collective.

#include <csignal>
#include <cstdio>
#include <set>

#include "support/engine_fixture.hpp"
#include "support/process.hpp"

namespace {

std::set<std::string> files_in_use() {
  const std::vector<std::string> open = hnbc::test::open_files();
  std::set<std::string> files(open.begin(), open.end());
  for (const auto& mapping : hnbc::test::shared_mappings()) files.insert(mapping.path);
  return files;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the script notices any other end
  using namespace hnbc::test;
  MPI_Init(&argc, &argv);
  meet();
  const std::set<std::string> before = files_in_use();
  const hnbc::Engine engine = make_engine();
  Sum sum{1 << 20};
  hnbc::Request request = sum.start();
  for (const std::string& file : files_in_use()) {
    if (!before.contains(file)) std::printf("uses %s\n", file.c_str());
  }
  std::fflush(stdout);
  meet();
  if (rank_in(MPI_COMM_WORLD) == size_of(MPI_COMM_WORLD) - 1) std::raise(SIGKILL);
  request.wait();
  MPI_Finalize();
}
