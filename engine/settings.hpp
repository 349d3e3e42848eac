#pragma once

#include <mpi.h>

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hnbc/collective.hpp"
#include "schedules/tuning.hpp"

namespace hnbc::detail {

using Collectives = std::bitset<collective_count>;

/// The HNBC_ variables.
struct Settings {
  std::vector<std::uint32_t> nodes;    ///< HNBC_NODES
  std::string algorithm;               ///< HNBC_ALGORITHM
  std::size_t chunk_bytes = 64 << 10;  ///< HNBC_CHUNK_BYTES
  bool report = false;                 ///< HNBC_REPORT
  Collectives disabled;                ///< HNBC_DISABLE
  std::string tuning_file;             ///< HNBC_TUNING
  Tuning tuning;                       ///< what that holds

  /// Collective. Throws Error{Fault::setting} on all ranks if a value is malformed on any, or if they
  /// differ in one that shapes messages.
  [[nodiscard]] static Settings agree(MPI_Comm comm);
};

}  // namespace hnbc::detail
