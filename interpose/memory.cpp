// MPI_Alloc_mem gives long blocks from the shared heap, out of which a node's ranks read each other's
// messages.

#include <mpi.h>

#include <cstring>

#include "engine/transport/shared_heap.hpp"
#include "interpose/service.hpp"
#include "interpose/symbols.hpp"

namespace hnbc::interpose {
namespace {

bool has_neighbours(const detail::Topology& topology) {
  return topology.node_count() < topology.leaders.size();
}

int allocate_memory(MPI_Aint bytes, MPI_Info info, void* result) {
  const Service* service = Service::running();
  // Hints may ask for a kind of memory or an alignment that only the library knows.
  const bool serves = service != nullptr && service->core != nullptr &&
                      has_neighbours(service->core->topology) && info == MPI_INFO_NULL && bytes > 0 &&
                      result != nullptr;
  void* const block = serves ? detail::SharedHeap::allocate(static_cast<std::size_t>(bytes)) : nullptr;
  if (block == nullptr) return HNBC_LIBRARY(MPI_Alloc_mem)(bytes, info, result);
  std::memcpy(result, &block, sizeof block);
  return MPI_SUCCESS;
}

int free_memory(void* block) {
  return detail::SharedHeap::free(block) ? MPI_SUCCESS : HNBC_LIBRARY(MPI_Free_mem)(block);
}

}  // namespace
}  // namespace hnbc::interpose

HNBC_FORWARD(MPI_Alloc_mem, 3, allocate_memory)
HNBC_FORWARD(MPI_Free_mem, 1, free_memory)
