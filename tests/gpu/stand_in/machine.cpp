#include "machine.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace stand_in {

void require(bool holds, const char* complaint) {
  if (holds) return;
  std::fprintf(stderr, "CUDA's stand-in: %s\n", complaint);
  std::abort();
}

Allocation& Machine::allocate(Memory memory, CUcontext context, std::size_t bytes, int file) {
  if (memory == Memory::device) {
    file = memfd_create("stand-in", MFD_CLOEXEC);
    require(file >= 0 && ftruncate(file, static_cast<off_t>(bytes)) == 0, "no file for device memory");
  }
  void* const backing =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  void* const seen = memory == Memory::pinned
                         ? backing
                         : mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(backing != MAP_FAILED && seen != MAP_FAILED, "no memory");
  const auto start = reinterpret_cast<CUdeviceptr>(seen);
  ++counts["objects"];
  return allocations[start] = {memory, context,   start, bytes, static_cast<std::byte*>(backing),
                               file,   ++last_id_};
}

void Machine::free(CUdeviceptr start) {
  const auto node = allocations.extract(start);
  require(!node.empty(), "freeing what is not allocated");
  const Allocation& allocation = node.mapped();
  munmap(allocation.backing, allocation.bytes);
  if (allocation.memory != Memory::pinned) munmap(reinterpret_cast<void*>(start), allocation.bytes);
  if (allocation.file >= 0) close(allocation.file);
  --counts["objects"];
}

Allocation* Machine::find(CUdeviceptr address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  Allocation& allocation = (--after)->second;
  return address - allocation.start < allocation.bytes ? &allocation : nullptr;
}

std::byte* Machine::reach(CUdeviceptr address, std::size_t bytes) {
  const Allocation* const allocation = find(address);
  if (allocation == nullptr) return reinterpret_cast<std::byte*>(address);
  require(address + bytes <= allocation->start + allocation->bytes, "an access runs past its allocation");
  return allocation->backing + (address - allocation->start);
}

std::uintptr_t Machine::reach_from(CUcontext context, CUdeviceptr address, std::size_t bytes) {
  const Allocation* const allocation = find(address);
  require(allocation != nullptr, "a kernel touches pageable memory");
  require(allocation->context == context || allocation->memory == Memory::pinned,
          "a kernel touches another GPU");
  return reinterpret_cast<std::uintptr_t>(reach(address, bytes));
}

void Machine::enqueue(CUstream stream, std::function<void()> work) {
  ++counts["in flight"];
  stream->queue.emplace_back([this, late = std::move(work)] { return late(), --counts["in flight"], true; });
}

void Machine::tick() {
  if (stalled) return;
  for (CUstream_st& stream : streams) {
    for (auto turns = stream.queue.empty() || random_() % 3 != 0 ? 0 : 1 + random_() % stream.queue.size();
         turns != 0 && stream.queue.front()(); --turns) {
      stream.queue.pop_front();
    }
  }
}

bool Machine::run(CUstream stream) {
  while (!stream->queue.empty() && stream->queue.front()()) stream->queue.pop_front();
  return stream->queue.empty();
}

void Machine::synchronize_implicitly(CUcontext context) {
  ++counts["waits"];
  for (CUstream_st& stream : streams)
    require(stream.context != context || run(&stream), "a call waits for the device while a stream is held");
}

}  // namespace stand_in
