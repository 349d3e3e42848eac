#pragma once

#include <boost/container/static_vector.hpp>
#include <span>

#include "engine/device/staging.hpp"
#include "engine/transport/link.hpp"
#include "requests/scheduled_request.hpp"

namespace hnbc::detail {

/// What the device tasks of an engine share.
struct DeviceWork {
  Queue<TaskState>& ready;  ///< the runner's
  std::size_t shortest_loan;
  Queue<Waiting> owing{};  ///< tasks with an envelope that found no room
  std::size_t tasks = 0;   ///< that keep their requests unfinished
};

/// Holds a request back until a stream's earlier work is done, and the stream until the request has ended.
struct Gate : QueueHook {
  Gate(ScheduledRequest& of, Staging& in) : request{of}, staging{in} {}

  ScheduledRequest& request;
  Staging& staging;
  Latch latch{};
  bool open = false;
};

/// Where the bytes of a spot are. A `foreign` one is in another context than the task's.
enum class Residence : std::uint8_t { host, device, foreign };

/// The part of a task that touches device memory, or waits for a stream. The runner moves its cursor like any
/// other's; this gives it the memory to do that in, and finishes the work later.
///
/// *On the host*, it fetches device operands into pieces ahead of the cursor, and the runner folds those into
/// a piece that is stored behind the cursor. That serves any op, datatype and link.
///
/// *On the device*, it gathers the host's operands in a piece, and a copy or a kernel does the rest. What
/// such a task sends, it *lends*: its receivers read the bytes where they are.
///
/// Either way the bytes are *settled* some time after the cursor has passed them, and successors wait for
/// that.
class DeviceTask {
 public:
  /// Where its sources and its store are. An inlet counts as the host's.
  struct Whereabouts {
    std::span<const Residence> sources;
    Residence store;
  };

  /// It lives in its request's holdings, and does nothing until it is attached.
  DeviceTask(DeviceWork& work, Staging& staging, TaskState& state, const Whereabouts& where);
  DeviceTask(const DeviceTask&) = delete;
  DeviceTask& operator=(const DeviceTask&) = delete;

  /// From now on its request does not end without it. Throws std::bad_alloc.
  void attach(const Whereabouts& where);
  /// Attaches one to a follower that sends from `spot`, which is one of this task's. Throws std::bad_alloc.
  void adopt(TaskState& follower, const Spot& spot);
  [[nodiscard]] bool is_on_host(const Spot& spot) const;
  [[nodiscard]] ScheduledRequest& request() const { return *state_.request; }

  // For the runner, in this order. If one says no, the task is woken later. They throw Error and bad_alloc.

  [[nodiscard]] bool may_move();
  /// How far its predecessors and lenders let the cursor go.
  [[nodiscard]] std::size_t limit() const;
  [[nodiscard]] bool runs_on_device() const { return mode_ == Mode::device; }
  /// How many bytes its pieces have room and operands for, from the cursor on. If none, stage() gets more.
  [[nodiscard]] std::size_t staged() const;
  [[nodiscard]] bool stage();
  /// The task as the host sees it now: with pieces for its spots, and without the inlets that are lent.
  [[nodiscard]] const BoundTask& view();
  /// Takes the place of the runner's fold, on the device.
  void gather(std::size_t bytes);
  /// After the cursor has moved.
  void moved();

  // For the engine's polls.

  /// Its lane has passed the piece.
  void retire(Piece& piece) noexcept;
  /// Sends the store that is being filled on its way. Throws Error and std::bad_alloc.
  void flush();
  /// Gives up its fetches, and answers false if one is in flight.
  bool evict() noexcept;
  void wake() noexcept { wake(state_); }
  /// Tells its peers what is due, and lets its request end if nothing is left.
  void settle_up() noexcept;
  /// Its request has failed.
  void abandon() noexcept;

  // For envelopes about loans.

  /// Answers whether it takes the loan.
  [[nodiscard]] bool hear_offer(InletId inlet, const Fragment& offer) noexcept;
  void hear_lent(InletId inlet, std::size_t position) noexcept;
  /// `kind` says that the receiver borrows, or has given back.
  void hear_borrower(OutletId outlet, Kind kind) noexcept;

 private:
  enum class Mode : std::uint8_t { undecided, offering, host, device };

  struct Operand {
    Residence residence = Residence::host;
    Place place{};           ///< of the task's first byte, unless it arrives in fragments
    std::size_t offset = 0;  ///< of its share of a piece

    // For an inlet whose loan has been taken. It stays the host's until something is lent.
    SharedAllocations::Mapping* mapping = nullptr;
    Link* lender = nullptr;
    Address borrowed = 0;
    std::size_t lent = 0;
    bool told_borrow = false;
    bool told_return = false;

    [[nodiscard]] bool on_device() const { return residence != Residence::host; }
  };

  struct Loan {
    bool offered = false;
    bool borrowed = false;
    bool returned = false;
    std::size_t told = 0;  ///< how many bytes the receiver may read
  };

  /// The payload of an offer to lend.
  struct LoanOffer {
    SharedAllocation allocation;
    Address first;
    std::size_t length;
  };

  /// How a task's pieces on one lane are cut.
  struct Cut {
    std::size_t capacity = 0;       ///< in the task's bytes; 0 if it does not use the lane
    std::byte* oversize = nullptr;  ///< pageable memory in the place of a slot that one element overflows

    [[nodiscard]] std::byte* memory_of(const Piece& piece) const {
      return oversize != nullptr ? oversize : piece.slot;
    }
  };

  [[nodiscard]] static std::size_t settled(const TaskState& state);
  [[nodiscard]] std::size_t within_loans(std::size_t limit) const;
  void wake(TaskState& state) noexcept;

  [[nodiscard]] bool suits_device() const;
  void decide(Mode mode);
  template <class Shares>
  [[nodiscard]] Cut cut(std::size_t besides, Shares shares);
  [[nodiscard]] Mover mover(const Cut& cut) const;
  bool fetch();
  void enqueue_store(const Piece& piece);
  void drop_landed() noexcept;
  void drop_filling() noexcept;

  [[nodiscard]] bool make_offer();
  [[nodiscard]] bool tell_lenders(bool finished) noexcept;
  [[nodiscard]] bool tell_borrowers() noexcept;
  [[nodiscard]] bool awaits_returns() const;
  void give_up_stash() noexcept;
  [[nodiscard]] Operand& operand_of(InletId inlet);

  DeviceWork& work_;
  Staging& staging_;
  TaskState& state_;
  const BoundTask& planned_;  ///< the state's own changes if it parts with laggards
  std::span<Operand> operands_;
  Operand store_;
  Mode mode_ = Mode::undecided;
  bool has_kernels_;
  bool attached_ = false;

  Cut fetching_;
  Cut storing_;
  boost::container::static_vector<Piece*, 2> fetches_;  ///< from the cursor on, without gaps
  Piece* filling_ = nullptr;
  std::size_t stores_ = 0;  ///< being filled or in flight
  std::size_t stored_ = 0;  ///< where the oldest of them begins
  Waiting starved_{*this};

  BoundTask view_;
  std::span<BoundSource> view_sources_;
  std::span<InletId> view_inlets_;
  Spot view_store_{};

  std::span<Loan> loans_;  ///< by planned outlet, once it offers
  LoanOffer offer_{};
  SharedAllocations::Stash* stash_ = nullptr;
  Waiting owing_{*this};
};

}  // namespace hnbc::detail
