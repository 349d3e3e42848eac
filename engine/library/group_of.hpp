#pragma once

#include <mpi.h>

#include <numeric>
#include <optional>
#include <vector>

#include "operands/mpi_check.hpp"

namespace hnbc::detail {

/// A communicator's own group, or its remote one.
class GroupOf {
 public:
  using Getter = int (*)(MPI_Comm, MPI_Group*);

  GroupOf(MPI_Comm comm, Getter get_group) {
    check_mpi(get_group(comm, &group_),
              get_group == PMPI_Comm_group ? "MPI_Comm_group" : "MPI_Comm_remote_group");
  }
  GroupOf(const GroupOf&) = delete;
  GroupOf& operator=(const GroupOf&) = delete;
  ~GroupOf() { PMPI_Group_free(&group_); }

  [[nodiscard]] MPI_Group get() const { return group_; }

 private:
  MPI_Group group_ = MPI_GROUP_NULL;
};

/// The members of `group` as `whole` numbers them, if that has them all.
template <class Id>
[[nodiscard]] std::optional<std::vector<Id>> translate(MPI_Group group, MPI_Group whole) {
  int size = 0;
  check_mpi(PMPI_Group_size(group, &size), "MPI_Group_size");
  std::vector<Id> members;
  if (size == 0) return members;
  std::vector<int> ranks(static_cast<std::size_t>(size));
  std::iota(ranks.begin(), ranks.end(), 0);
  std::vector<int> translated(ranks.size());
  check_mpi(PMPI_Group_translate_ranks(group, size, ranks.data(), whole, translated.data()),
            "MPI_Group_translate_ranks");
  members.reserve(ranks.size());
  for (const int member : translated) {
    if (member == MPI_UNDEFINED) return std::nullopt;
    members.push_back(static_cast<Id>(member));
  }
  return members;
}

}  // namespace hnbc::detail
