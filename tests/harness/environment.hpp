#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace hnbc::test {

/// Keeps only the tests' own variables. An engine copies and looks at every one, so those of a shell and of
/// mpiexec would make most of the allocations of its set-up.
inline void clear_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view{*entry}.starts_with("TEST_")) kept.emplace_back(*entry);
  }
  clearenv();
  for (const std::string& entry : kept)
    setenv(entry.substr(0, entry.find('=')).c_str(), entry.substr(entry.find('=') + 1).c_str(), 1);
}

}  // namespace hnbc::test
