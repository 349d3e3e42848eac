// The subcommands. Each gives the exit status, or throws an exception whose message is for the user.

#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <vector>

namespace hnbc::tools {

/// Becomes the program, with the drop-in preloaded.
[[nodiscard]] int run(std::vector<std::string> command);

/// Says what works on this host, and why not.
[[nodiscard]] int doctor();

struct TuneOptions {
  std::string file = "hnbc-tuning.json";
  std::vector<std::string> collectives;  ///< all that can be tuned, if it is empty
  std::size_t max_bytes = 16 << 20;      ///< of a buffer
};

/// Under mpiexec: races the algorithms, and writes those that beat the usual choice to the file.
[[nodiscard]] int tune(const TuneOptions& options);

/// On stderr.
void print(const std::exception& error);

}  // namespace hnbc::tools
