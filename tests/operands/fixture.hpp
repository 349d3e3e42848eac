#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "hnbc/error.hpp"
#include "operands/datatype.hpp"

namespace hnbc::test {

using Bytes = std::vector<std::byte>;

inline Bytes random_bytes(std::mt19937_64& random, std::size_t size) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

template <class Action>
void expect_error(Fault fault, const std::string& cause, Action action) {
  try {
    action();
    ADD_FAILURE() << "no error about " << cause;
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), fault);
    EXPECT_NE(std::string{error.what()}.find(cause), std::string::npos) << error.what();
  }
}

/// Gives a test a quiet communicator, and frees the datatypes that it makes.
class DatatypeFixture : public testing::Test {
 protected:
  DatatypeFixture() {
    MPI_Comm_dup(MPI_COMM_SELF, &quiet_);
    MPI_Comm_set_errhandler(quiet_, MPI_ERRORS_RETURN);
  }

  ~DatatypeFixture() override {
    for (MPI_Datatype& type : types_) MPI_Type_free(&type);
    MPI_Comm_free(&quiet_);
  }

  const detail::Layout& layout_of(MPI_Datatype type) const { return detail::layout_of(type, quiet_); }

  /// A committed type from one of MPI's constructors, for the caller to free.
  template <class Constructor, class... Arguments>
  static MPI_Datatype make_unowned(Constructor constructor, const Arguments&... arguments) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    constructor(arguments..., &type);
    MPI_Type_commit(&type);
    return type;
  }

  template <class Constructor, class... Arguments>
  MPI_Datatype make(Constructor constructor, const Arguments&... arguments) {
    return types_.emplace_back(make_unowned(constructor, arguments...));
  }

  struct Member {
    MPI_Aint displacement;
    MPI_Datatype type;
  };

  MPI_Datatype make_struct(const std::vector<Member>& members) {
    const std::vector<int> lengths(members.size(), 1);
    std::vector<MPI_Aint> displacements;
    std::vector<MPI_Datatype> types;
    for (const Member& member : members) {
      displacements.push_back(member.displacement);
      types.push_back(member.type);
    }
    return make(MPI_Type_create_struct, static_cast<int>(members.size()), lengths.data(),
                displacements.data(), types.data());
  }

 private:
  MPI_Comm quiet_ = MPI_COMM_NULL;
  std::vector<MPI_Datatype> types_;
};

}  // namespace hnbc::test
