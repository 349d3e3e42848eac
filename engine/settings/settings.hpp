#pragma once

#include <mpi.h>

#include <bitset>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/device/gpu_use.hpp"
#include "engine/settings/environment.hpp"
#include "hnbc/collective.hpp"
#include "schedules/tuning.hpp"

namespace hnbc::detail {

using Collectives = std::bitset<collective_count>;

/// Of a value. Linux hands no longer one to a new program.
inline constexpr std::size_t longest_setting = 128 << 10;

/// The HNBC_ variables. One table in settings.cpp says how each is read and compared.
struct Settings {
  std::vector<std::uint32_t> nodes;    ///< HNBC_NODES
  std::string algorithm;               ///< HNBC_ALGORITHM
  std::size_t chunk_bytes = 64 << 10;  ///< HNBC_CHUNK_BYTES
  bool report = false;                 ///< HNBC_REPORT
  bool progress_thread = false;        ///< HNBC_PROGRESS
  bool reproducible = false;           ///< HNBC_REPRODUCIBLE
  bool skip_empty = false;             ///< HNBC_SKIP_EMPTY
  bool check = false;                  ///< HNBC_CHECK
  std::chrono::nanoseconds timeout{};  ///< HNBC_TIMEOUT; zero for none
  std::string trace_file;              ///< HNBC_TRACE
  std::size_t trace_events = 1 << 16;  ///< HNBC_TRACE_EVENTS
  GpuUse gpu = GpuUse::copies;         ///< HNBC_GPU
  Collectives disabled;                ///< HNBC_DISABLE
  std::string tuning_file;             ///< HNBC_TUNING
  Tuning tuning;                       ///< what that holds

  /// Collective: reads the process's environment, and warns of misspellings. Throws Error{Fault::setting} on
  /// all ranks if a value is malformed on any, or if they differ in one that shapes messages.
  [[nodiscard]] static Settings agree(MPI_Comm comm);

  /// Needs no MPI and opens no file. Throws Error{Fault::setting}.
  [[nodiscard]] static Settings read(const Environment& environment);
  [[nodiscard]] static std::vector<std::string_view> names();

  /// "NAME=value" in one spelling, for each that must be the same on all ranks.
  [[nodiscard]] std::vector<std::string> shared_values() const;
};

}  // namespace hnbc::detail
