// Lets a program in another language make the calls, while the cases are made and checked here.

#include "racer.hpp"

namespace hnbc::bench {

/// These two are repeated in in_fortran.f90 and in_python.py.
struct ForeignSide {
  void* data;
  const int* counts;
  const int* offsets;
  int blocks;
  int items;
};
struct ForeignCase {
  ForeignSide in;
  ForeignSide out;
  const char* name;
  int row;
  int n;
  int root;
  MPI_Fint comm;
  MPI_Fint type;
  MPI_Fint op;
};

namespace {

void (*foreign_choose)(const ForeignCase*) = nullptr;
void (*foreign_run)() = nullptr;

ForeignSide foreign(const Side& side) {
  return {side.data, side.counts.data(), side.offsets.data(), static_cast<int>(side.counts.size()),
          static_cast<int>(side.items)};
}

}  // namespace

/// `run` starts the case that `choose` was last given, and waits for it.
extern "C" void take_foreign_turns(void (*choose)(const ForeignCase*), void (*run)()) {
  foreign_choose = choose;
  foreign_run = run;
  take_turns([](Case& c, Form /*form*/) -> std::function<void()> {
    const ForeignCase chosen{foreign(c.in),
                             foreign(c.out),
                             c.row.name.data(),
                             static_cast<int>(&c.row - rows().data()),
                             c.n,
                             c.root,
                             MPI_Comm_c2f(c.comm),
                             MPI_Type_c2f(c.item.type),
                             MPI_Op_c2f(c.operation.op)};
    foreign_choose(&chosen);
    return foreign_run;
  });
}

}  // namespace hnbc::bench
