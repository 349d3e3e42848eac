#pragma once

#include <fcntl.h>
#include <mpi.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <string>
#include <system_error>

namespace hnbc::bench {

inline void spin_until(std::chrono::steady_clock::time_point end) {
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// A barrier that is the same for all libraries. Their own let the ranks go at different moments, which would
/// count for as much as a short collective.
class StartLine {
 public:
  /// All ranks map the file, which holds zeros.
  StartLine(const std::string& path, int ranks, bool crowded) : ranks_{ranks}, crowded_{crowded} {
    const int file = open(path.c_str(), O_RDWR);
    void* mapped = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) throw std::system_error{errno, std::generic_category(), path};
    close(file);
    shared_ = static_cast<Shared*>(mapped);
  }

  /// Lets all ranks go at the same reading of the clock, if each has a core.
  void start_together() {
    meet([] {});
    if (!crowded_) spin_until(shared_->start);
  }

  /// Keeps MPI going meanwhile, since a library may still owe the others something.
  void wait_for_others() {
    meet([] {
      int found = 0;
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    });
  }

 private:
  struct Shared {
    std::atomic<long> arrivals;
    std::atomic<long> meetings;  ///< its store publishes `start` to the ranks that load it
    std::chrono::steady_clock::time_point start;
  };

  void meet(void (*meanwhile)()) {
    ++meetings_;
    if (++shared_->arrivals == meetings_ * ranks_) {
      shared_->start = std::chrono::steady_clock::now() + std::chrono::microseconds{1};
      shared_->meetings = meetings_;
    }
    while (shared_->meetings != meetings_) {
      meanwhile();
      if (crowded_) sched_yield();
    }
  }

  Shared* shared_;
  int ranks_;
  bool crowded_;
  long meetings_ = 0;
};

}  // namespace hnbc::bench
