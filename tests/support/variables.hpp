// Environment variables: those that a test sets, and those that steer it.

#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

namespace hnbc::test {

/// Sets an environment variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_{name} {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// The number in a variable such as TEST_SEED.
inline std::uint64_t setting(const char* name, std::uint64_t unset) {
  const char* value = std::getenv(name);
  return value == nullptr ? unset : std::stoull(value);
}

}  // namespace hnbc::test
