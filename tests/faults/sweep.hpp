// Tells a story again and again, with the first of something failing, then the second, until none is left.
//
// That happens in a child process. A crash or a job that cannot end costs only that child, and the next one
// goes on with the next fault.

#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "story.hpp"

namespace hnbc::test {

/// Whether each fault gets a process that has never used hnbc.
enum class Process : bool { warm, fresh };

struct Sweep {
  bool possible = true;                ///< the system lets the trouble be injected
  std::array<std::size_t, 3> endings;  ///< by Ending
  std::vector<std::string> failed;     ///< the names of what was made to fail
  std::vector<std::string> findings;   ///< the jobs that ended in any other way, or left something behind
};

/// It begins with `first`, and takes every so many of the faults after that.
[[nodiscard]] Sweep sweep(const Story& story, std::uint64_t seed, Injection first, std::size_t stride,
                          Process process);

}  // namespace hnbc::test
