#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

namespace hnbc::detail {

/// What another process on the host needs in order to map an arena.
struct ArenaAddress {
  pid_t process = 0;
  int descriptor = -1;  ///< negative if there is no arena
  std::uint64_t nonce = 0;
};

/// A mapping of zeroed shared memory. It has no name, so nothing outlives the processes that map it.
class Arena {
 public:
  /// These throw std::system_error.
  [[nodiscard]] static Arena create(std::size_t bytes);
  /// Addresses with no memory behind them until resize(). So locking all of a process's pages takes none.
  [[nodiscard]] static Arena create_empty(std::size_t bytes, const char* name);
  void resize(std::size_t bytes) const;
  [[nodiscard]] static Arena open(const ArenaAddress& address, std::size_t bytes);

  Arena() = default;
  Arena(Arena&& other) noexcept;
  Arena& operator=(Arena&& other) noexcept;
  ~Arena();

  explicit operator bool() const { return mapping_ != nullptr; }
  /// Page-aligned.
  [[nodiscard]] std::byte* data() const;
  /// Of the process that created it. Others can open it until that calls seal().
  [[nodiscard]] const ArenaAddress& address() const { return address_; }
  void seal() noexcept;

 private:
  void map(std::size_t bytes);

  ArenaAddress address_;
  int descriptor_ = -1;
  std::byte* mapping_ = nullptr;
  std::size_t mapped_bytes_ = 0;
};

}  // namespace hnbc::detail
