// Communicators of every kind, each beside what plain code needs to know of it.

#pragma once

#include <mpi.h>

#include <memory>
#include <random>
#include <vector>

namespace hnbc::test {

/// A list of neighbours for each rank. MPI_PROC_NULL may be among them.
using Adjacency = std::vector<std::vector<int>>;

/// A communicator. Its *members* are numbered in one row: on an intercommunicator, one group after the other.
class Venue {
 public:
  enum class Group : bool { first, second };

  /// Takes over an intracommunicator, or MPI_COMM_NULL.
  explicit Venue(MPI_Comm owned);
  /// Takes over an intercommunicator.
  Venue(MPI_Comm owned, Group own);

  /// A new communicator of all ranks.
  [[nodiscard]] static Venue world();
  /// These ranks of MPI_COMM_WORLD, in this order. All ranks call it, and the others get no communicator.
  [[nodiscard]] static Venue of(const std::vector<int>& world_ranks);

  // New communicators with the members of an intracommunicator.
  [[nodiscard]] Venue in_two_groups(int first_size) const;
  [[nodiscard]] Venue as_grid(const std::vector<int>& sizes, const std::vector<int>& periodic) const;
  [[nodiscard]] Venue as_graph(const Adjacency& neighbours) const;
  [[nodiscard]] Venue as_distributed_graph(const Adjacency& from, const Adjacency& to) const;
  /// A periodic grid of one dimension, on which all 22 collectives are defined.
  [[nodiscard]] Venue as_ring() const { return as_grid({size}, {1}); }

  [[nodiscard]] MPI_Comm comm() const { return *comm_; }
  /// Frees it now, and not with the last copy of this object.
  void free() const { MPI_Comm_free(comm_.get()); }
  [[nodiscard]] bool is_inter() const { return first_size_ != 0; }
  [[nodiscard]] bool has_topology() const { return !sources.empty(); }

  [[nodiscard]] std::vector<int> group_of(int member) const;
  /// The group that its collectives address: the member's own, or an intercommunicator's other one.
  [[nodiscard]] std::vector<int> peers_of(int member) const;
  [[nodiscard]] int rank_of(int member) const { return member < first_size_ ? member : member - first_size_; }
  /// What this process passes to name that member as the root.
  [[nodiscard]] int root_argument(int root) const;
  /// Which of its source's blocks a member gets in this slot.
  [[nodiscard]] int slot_at_source(int member, int slot) const;

  int size = 0;
  int self = 0;
  Adjacency sources;
  Adjacency destinations;

 private:
  std::shared_ptr<MPI_Comm> comm_;
  int first_size_ = 0;
  bool is_grid_ = false;
};

/// A grid, a graph or a distributed graph, with repeated, self and null edges where MPI allows them.
[[nodiscard]] Venue with_random_topology(const Venue& plain, std::mt19937_64& random);

/// A ring of all ranks and, if there are several, an intercommunicator. No collective has run on them.
[[nodiscard]] std::vector<Venue> usual_venues();

}  // namespace hnbc::test
