#pragma once

#include <string>

namespace hnbc::detail {

/// An MPI library's name and version, such as "Open MPI v4.1.4" or "MPICH Version: 4.0.2".
class MpiName {
 public:
  /// From all that MPI_Get_library_version says.
  explicit MpiName(const std::string& description);

  /// Empty after cross-compiling.
  [[nodiscard]] static MpiName built_for();

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Libraries with the same name and major version are taken to share an ABI and a set of functions. An
  /// empty name fits any.
  [[nodiscard]] bool fits(const MpiName& other) const;

 private:
  std::string text_;
};

}  // namespace hnbc::detail
