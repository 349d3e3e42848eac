// What the stand-ins for MPI share. They do what the engine and the fixtures ask of MPI, and no more.

#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "interception.hpp"
#include "scheduler.hpp"

namespace hnbc::test::fake {

/// Objects by their handles, which are pointers in one MPI and integers in another.
template <class Handle, class T>
class Handles {
 public:
  Handle add(T object) {
    if (free_.empty()) {
      free_.push_back(objects_.size());
      objects_.emplace_back();
    }
    const std::size_t slot = free_.back();
    free_.pop_back();
    objects_[slot] = std::make_unique<T>(std::move(object));
    return (Handle)(slot + 1);  // NOLINT: either kind of cast
  }

  T& operator[](Handle handle) {
    if (slot_of(handle) >= objects_.size() || !objects_[slot_of(handle)]) abort_job("MPI got a stale handle");
    return *objects_[slot_of(handle)];
  }

  void remove(Handle handle) {
    objects_[slot_of(handle)].reset();
    free_.push_back(slot_of(handle));
  }

  [[nodiscard]] bool empty() const { return free_.size() == objects_.size(); }

 private:
  static std::size_t slot_of(Handle handle) {
    return (std::size_t)handle - 1;
  }  // NOLINT: either kind of cast

  std::vector<std::unique_ptr<T>> objects_;
  std::vector<std::size_t> free_;
};

/// An operation that has been started.
struct Pending {
  std::function<bool(MPI_Status&)> has_ended;
  std::function<void()> cancel{};
  std::span<std::byte> written{};  ///< holds junk if it is lost
  bool lost = false;
};
[[nodiscard]] MPI_Request start(Pending pending);

/// One rank's place in a communicator.
struct Seat {
  std::uint64_t communicator;
  int rank;
  const std::vector<int>& world_ranks;
};
[[nodiscard]] Seat seat_in(MPI_Comm comm);
/// Ends the job if a message or a receive is left at this seat.
void expect_no_messages(const Seat& seat);

void begin_job();
void begin_messages();
/// Runs the delete callbacks of MPI_COMM_SELF, and answers whether they have succeeded.
bool finalize_rank();
/// Both end the job if a handle is left, and give back all their memory.
void end_job();
void end_messages();

}  // namespace hnbc::test::fake
