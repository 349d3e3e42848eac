#pragma once

#include <link.h>

namespace hnbc::detail {

/// Tells in two loads that the process has loaded no further library. Asking the loader takes a lock.
///
/// The loader appends each library to a public list. This keeps an empty library of glibc's at its end, and
/// watches the link behind that. Any other library would be kept from being unloaded.
class LoaderWatch {
 public:
  LoaderWatch() = default;
  LoaderWatch(const LoaderWatch&) = delete;
  LoaderWatch& operator=(const LoaderWatch&) = delete;
  ~LoaderWatch() { give_up(); }

  /// A dlopen that the caller's arguments depend on has happened before the call, so no order is needed.
  /// The entry may have been made by another thread, under a lock of the loader's that ThreadSanitizer cannot
  /// see.
  [[nodiscard]] __attribute__((no_sanitize("thread"))) bool quiet() const noexcept {
    return __atomic_load_n(link_, __ATOMIC_RELAXED) == nullptr;
  }

  /// Whether any library has been loaded since the last call. It also tries to make the watch quiet, which
  /// fails if something else holds the marker too.
  [[nodiscard]] bool catch_up() noexcept;

  /// From now on it is not quiet.
  void give_up() noexcept;

 private:
  static link_map* const never_null;

  link_map* const* link_ = &never_null;
  void* marker_ = nullptr;
  unsigned long long loads_ = 0;
};

}  // namespace hnbc::detail
