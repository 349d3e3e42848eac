#pragma once

#include <filesystem>

#include "schedules/tuning.hpp"

namespace hnbc::tools {

/// The file that `hnbc tune` writes. It keeps what it has for other calls, and changes only in one step.
class TuningOutput {
 public:
  /// Throws now if it could not be changed later.
  explicit TuningOutput(const std::filesystem::path& file);

  /// Puts `found` in the place of what the file has for the calls that `measured` matches. It reads the file
  /// anew, since another job may be tuning into it too.
  void replace(const detail::TuningRule& measured, detail::Tuning found) const;

 private:
  [[nodiscard]] detail::Tuning read() const;
  void write_draft(const detail::Tuning& rules) const;

  std::filesystem::path file_;
  std::filesystem::path draft_;
};

}  // namespace hnbc::tools
