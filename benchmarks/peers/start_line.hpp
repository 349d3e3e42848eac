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
    if (crowded) deal_out_cores();
    const int file = open(path.c_str(), O_RDWR);
    void* mapped = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED) throw std::system_error{errno, std::generic_category(), path};
    close(file);
    shared_ = static_cast<Shared*>(mapped);
  }

  /// Lets all ranks go at the same reading of the clock. Those that share a core take turns until then, for
  /// a time that differs from call to call. Else a job would keep one order, and be ten times as fast as
  /// another just because its root runs first.
  void start_together() {
    meet([] {});
    while (std::chrono::steady_clock::now() < shared_->start) {
      if (crowded_) sched_yield();
    }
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

  /// A job would else keep the places that it got by chance, where its root may have a core to itself.
  static void deal_out_cores() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    const int mine = rank % CPU_COUNT(&cores);
    for (int core = 0, seen = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &cores) && seen++ != mine) CPU_CLR(core, &cores);
    }
    sched_setaffinity(0, sizeof cores, &cores);
  }

  void meet(void (*meanwhile)()) {
    ++meetings_;
    if (++shared_->arrivals == meetings_ * ranks_) {
      const std::chrono::nanoseconds lead{1000 + (crowded_ ? meetings_ * 7919 % (3000L * ranks_) : 0)};
      shared_->start = std::chrono::steady_clock::now() + lead;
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
