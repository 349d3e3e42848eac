// The subcommands that need no MPI job. They fail like those in commands.hpp.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspection/inspection.hpp"

namespace hnbc::tools {

/// A question, but for what has yet to be looked up by its name or read from the settings.
struct CallOptions {
  inspection::Question question;
  std::string collective;
  std::string algorithm;
  std::optional<std::string> type;
  std::optional<std::string> op;
  bool says_nodes = false;  ///< if not, HNBC_NODES does
};

[[nodiscard]] int explain(const CallOptions& options);

struct DrawOptions {
  CallOptions call;
  inspection::Picture picture;
  std::string file;    ///< standard output, if it is empty
  std::string format;  ///< by the file's ending, if it is empty
};

[[nodiscard]] int draw(const DrawOptions& options);

struct VerifyOptions {
  inspection::Sweep sweep;
  std::vector<std::string> collectives;  ///< all, if it is empty
  std::vector<std::string> algorithms;   ///< likewise
};

[[nodiscard]] int verify(const VerifyOptions& options);

}  // namespace hnbc::tools
