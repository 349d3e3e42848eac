// The memory and the streams of two GPUs that are not there. Whatever a real one might do wrongly in silence
// ends the process here, with a message.

#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): the names are cuda.h's
struct CUstream_st {
  /// It answers false for as long as it has to wait.
  using Work = std::function<bool()>;

  CUcontext context = nullptr;
  std::deque<Work> queue{};
  bool capturing = false;
};

struct CUctx_st {
  bool active = false;
  CUstream default_stream = nullptr;
};

struct CUevent_st {
  CUcontext context;
  std::shared_ptr<bool> passed = std::make_shared<bool>(true);
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

void require(bool holds, const char* complaint);

enum class Memory : std::uint8_t { device, managed, pooled, pinned, imported };

/// Unless it is pinned, the host faults at its address. Its bytes are in a file, mapped elsewhere.
struct Allocation {
  Memory memory;
  CUcontext context;
  CUdeviceptr start;
  std::size_t bytes;
  std::byte* backing;
  int file;
  unsigned long long id;
  // Of one that is imported.
  int owner = 0;
  CUdeviceptr owners_start = 0;
  int references = 1;
};

class Machine {
 public:
  /// With a `file`, it maps another process's allocation.
  Allocation& allocate(Memory memory, CUcontext context, std::size_t bytes, int file = -1);
  void free(CUdeviceptr start);
  /// Null for pageable memory.
  Allocation* find(CUdeviceptr address);
  /// Where the bytes really are. They must lie in one allocation, or be the host's.
  std::byte* reach(CUdeviceptr address, std::size_t bytes);
  /// The same for a kernel of that context.
  std::uintptr_t reach_from(CUcontext context, CUdeviceptr address, std::size_t bytes);

  /// Counts as in flight until it has run.
  void enqueue(CUstream stream, std::function<void()> work);
  /// Now and then, does the next work of a random stream.
  void tick();
  /// Answers whether the stream is empty now.
  static bool run(CUstream stream);
  /// As calls that allocate or load may do. Nothing could let a stream go meanwhile, since they lock the
  /// driver.
  void synchronize_implicitly(CUcontext context);

  std::map<CUdeviceptr, Allocation> allocations;
  std::list<CUstream_st> streams;
  std::map<std::string, long, std::less<>> counts;
  bool stalled = false;

 private:
  std::minstd_rand random_{1};
  unsigned long long last_id_ = 0;
};

}  // namespace stand_in
