#pragma once

#include <coroutine>
#include <exception>

namespace hnbc::test {

/// A coroutine that starts at once and frees itself.
struct Eager {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    static Eager get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

}  // namespace hnbc::test
