// without single_copy|memfd PROGRAM... runs a program that may not make those system calls, as in a
// container.

#include <unistd.h>

#include <string_view>

#include "support/seccomp.hpp"

int main(int argc, char** argv) {
  using hnbc::test::forbid;
  if (argc < 3) return 2;
  const bool done =
      argv[1] == std::string_view{"memfd"} ? forbid(SYS_memfd_create) : hnbc::test::give_up_single_copy();
  return done ? execvp(argv[2], argv + 2) : 2;
}
