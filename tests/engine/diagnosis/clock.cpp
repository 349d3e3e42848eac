#include "clock.hpp"

#include <atomic>
#include <ctime>

namespace {

std::atomic<std::chrono::seconds::rep> skipped_seconds{0};

}  // namespace

void hnbc::test::let_pass(std::chrono::seconds time) { skipped_seconds += time.count(); }

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time_point{seconds{time.tv_sec + skipped_seconds} + nanoseconds{time.tv_nsec}};
}
