// This file is compiled without access control, so that the engine needs no code for it.

#include "gauges.hpp"

#include <unistd.h>

#include <fstream>
#include <numeric>

#include "engine/core.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"

namespace hnbc::test {
namespace {

using detail::Pool;

/// For a counter that begins just below its wrap.
bool has_wrapped(std::uint32_t counter) { return counter < std::uint32_t{1} << 31; }

void note(Crossings& crossings, Counter counter, bool crossed) {
  crossings.counts[static_cast<std::size_t>(counter)] += crossed ? 1 : 0;
}

struct PoolBytes {
  std::int64_t all = 0;
  std::int64_t idle = 0;
};

PoolBytes bytes_of(Pool& pool) {
  PoolBytes bytes;
  for (Pool::SizeClass& size_class : pool.classes_) {
    const auto block = static_cast<std::int64_t>(size_class.get_requested_size());
    for (auto batch = size_class.list; batch.valid(); batch = batch.next())
      bytes.all += static_cast<std::int64_t>(batch.element_size()) / block * block;
    for (void* free = size_class.first; free != nullptr; free = *static_cast<void**>(free))
      bytes.idle += block;
  }
  return bytes;
}

}  // namespace

void Crossings::look_at(const Engine& engine) {
  const detail::Core& core = *engine.core();
  if (core.network.shared_memory_) {
    for (const auto& link : core.network.shared_memory_->links()) {
      note(*this, Counter::ring_stamp, has_wrapped(detail::RingEnd::stamp_for(link->in_.position())));
      note(*this, Counter::ring_cell, link->in_.position() > link->in_.mask_);
      note(*this, Counter::chunk_writes, has_wrapped(link->writer_.of_runs_.writes));
    }
  }
  if (core.network.messages_) {
    for (const auto& link : core.network.messages_->links_) {
      if (!link) continue;
      note(*this, Counter::data_sent, has_wrapped(link->data_sent_));
      note(*this, Counter::data_ended, has_wrapped(link->data_ended_));
      note(*this, Counter::data_delivered, has_wrapped(link->data_delivered_));
    }
  }
  note(*this, Counter::polls_left_out, has_wrapped(core.network.left_out_));
  note(*this, Counter::context_id, has_wrapped(core.communicators.next_context_));
  note(*this, Counter::plan_slot, core.plans.size() == core.plans.capacity_);
}

void Crossings::look_at(const Engine& engine, MPI_Comm comm) {
  using detail::Serials;
  const detail::Communicator& communicator = *engine.core()->communicators.find(comm);
  for (const auto& [series, starts] : communicator.serials.by_series_) {
    note(*this, (series & Serials::keyed_bit) != 0 ? Counter::key_uses : Counter::persistent_starts,
         (static_cast<std::uint64_t>(starts.next()) & Serials::count_mask) < Serials::first_count);
  }
  note(*this, Counter::program_slot, communicator.programs.entries_.back().program != nullptr);
}

Footprint Footprint::of(const Engine& engine) {
  detail::Core& core = *engine.core();
  core.communicators.drop_freed();
  const PoolBytes own = bytes_of(core.pool);
  const std::int64_t idle =
      own.idle + (core.network.messages_ ? bytes_of(core.network.messages_->pool_).idle : 0);
  std::int64_t pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  // A sanitizer's heap is not the C library's.
  const std::int64_t of_mpi =
      std::max<std::int64_t>(0, static_cast<std::int64_t>(heap_bytes()) - new_bytes());
  return {own.all - own.idle, idle, new_bytes() - idle, of_mpi, pages * sysconf(_SC_PAGESIZE)};
}

}  // namespace hnbc::test
