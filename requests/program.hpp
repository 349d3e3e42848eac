#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "operands/fold.hpp"
#include "operands/place.hpp"
#include "requests/fragment.hpp"
#include "requests/holdings.hpp"
#include "requests/rank_sketch.hpp"
#include "schedules/plan.hpp"

namespace hnbc::detail {

class Declarations;
class Update;

/// Like a span, but it keeps its end rather than working that out for each loop.
template <class T>
class Row {
 public:
  Row() = default;
  Row(std::span<T> items) : begin_{items.data()}, end_{items.data() + items.size()} {}  // NOLINT: converts

  [[nodiscard]] T* begin() const { return begin_; }
  [[nodiscard]] T* end() const { return end_; }
  [[nodiscard]] T& front() const { return *begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }

 private:
  T* begin_ = nullptr;
  T* end_ = nullptr;
};

/// The addresses that each start supplies.
enum class Base : std::uint32_t { input, output, scratch };
using Bases = std::array<std::uintptr_t, 3>;

/// A place relative to one of those.
struct Spot {
  Base base;
  Place relative;
};

// A task gets each incoming message through an inlet, and sends each outgoing one through an outlet.

struct BoundSource {
  static constexpr auto no_inlet = static_cast<InletId>(-1);

  InletId inlet;
  Spot spot;  ///< if there is no inlet
};

/// An edge in bytes: the two tasks share `length` bytes, which begin at these positions of their cursors.
struct BoundEdge {
  TaskId before;
  std::size_t mine;
  std::size_t theirs;
  std::size_t length;
};

struct BoundOutlet {
  Link* link;
  Label label;
  OutletId id;
};

/// Where the bytes that a task sends stay as they are until its request ends.
enum class Lasts : std::uint8_t { unknown, nowhere, in_source, in_store };

struct BoundTask {
  std::size_t length;
  std::size_t size;   ///< what the labels of its messages say
  std::size_t unit;   ///< it moves in multiples of this
  std::size_t grain;  ///< and by at most this much in one turn
  std::span<const BoundSource> sources;
  const Spot* store;
  Row<BoundOutlet> outlets;
  Row<BoundEdge> edges;
  Row<const InletId> inlets;
  Row<const TaskId> successors;
  Stages* stages = nullptr;  ///< of its fold, if the op has any
  Update* update = nullptr;  ///< in the place of the op, in a user's schedule
  /// Whether it is a long, plain send or receive of a contiguous buffer, which its peers may finish alone.
  bool offers = false;
  bool may_lend = false;  ///< whether it sends enough to look for its bytes in the shared heap
  Stores stores = Stores::ordinary;
  /// With the input and the output apart, and at one address. The first start that asks works it out.
  std::array<Lasts, 2> lasts{};
  Link* offered_link = nullptr;  ///< that of its inlet, if it has one and offers

  /// For a task with an inlet: whether it stores what arrives as it is, in one run.
  [[nodiscard]] bool stores_plainly() const {
    return sources.size() == 1 && store != nullptr && store->relative.dense();
  }
};

/// A plan bound to a call's lengths and datatypes and to a communicator's links: all that two starts on
/// different buffers have in common. It lives in pool memory, under the lock of its engine.
struct Program {
  explicit Program(Pool& in) noexcept : pool{in}, holdings{in} {}

  Pool& pool;
  Holdings holdings;  ///< the arrays below, and the datatypes that they point to
  std::size_t references = 0;

  PlanPtr plan;
  std::span<BoundTask> tasks;
  Row<const TaskId> starters;  ///< the tasks with no inlet, those that send coming first
  std::size_t inlet_count = 0;
  std::size_t outlet_count = 0;
  std::size_t scratch_bytes = 0;
  std::optional<Pool::Size> request_size;  ///< worked out by its first request

  Kernel kernel = nullptr;
  std::array<Stages*, 3> stages{};  ///< by what a fold Completes
  std::size_t unit = 1;
  std::size_t size = 0;  ///< in bytes: the vector or the block, or else all that this rank has
  Rank root{};
  Signature signature;
  RankSketch senders;        ///< of the messages that its tasks wait for
  bool offers = false;       ///< whether any task does
  bool may_lend = false;     ///< likewise
  bool leaves_node = false;  ///< whether any of its messages does
  bool addressed = false;    ///< whether the outlets' labels have their contexts, which the handshake brings
  std::uint8_t report_row = 0;     ///< for a user's schedule, how far its row lies behind its algorithm's
  std::string_view schedule_name;  ///< empty for a built-in collective
  const Declarations* declarations = nullptr;  ///< under HNBC_CHECK

  friend void intrusive_ptr_add_ref(Program* program) noexcept { ++program->references; }
  friend void intrusive_ptr_release(Program* program) noexcept {
    if (--program->references == 0) [[unlikely]]
      destroy(*program);
  }

 private:
  [[gnu::noinline]] static void destroy(Program& program) noexcept {
    Pool& pool = program.pool;
    program.~Program();
    pool.free(&program, sizeof(Program));
  }
};

using ProgramPtr = boost::intrusive_ptr<Program>;

/// Throws std::bad_alloc.
[[nodiscard]] inline ProgramPtr make_program(Pool& pool) {
  return new (pool.allocate(sizeof(Program))) Program{pool};
}

}  // namespace hnbc::detail
