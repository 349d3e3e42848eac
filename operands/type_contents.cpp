#include "operands/type_contents.hpp"

#include "operands/mpi_check.hpp"

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION <= 5
#define HNBC_HAS_OMPI_GET_ARGS
extern "C" [[gnu::weak]] int ompi_datatype_get_args(MPI_Datatype type, int which, int* integer_count,
                                                    int* integers, int* address_count, MPI_Aint* addresses,
                                                    int* type_count, MPI_Datatype* types, int* combiner);
#endif

namespace hnbc::detail {
namespace {

// From MPI 4 on, the older calls fail on types that a large-count constructor made.
#if MPI_VERSION >= 4
using Length = MPI_Count;
#else
using Length = int;
#endif

struct Envelope {
  Length integers = 0;
  Length addresses = 0;
  Length large_counts = 0;
  Length types = 0;
  int combiner = MPI_COMBINER_NAMED;
};

int get_envelope(MPI_Datatype type, Envelope& e) noexcept {
#if MPI_VERSION >= 4
  return PMPI_Type_get_envelope_c(type, &e.integers, &e.addresses, &e.large_counts, &e.types, &e.combiner);
#else
  return PMPI_Type_get_envelope(type, &e.integers, &e.addresses, &e.types, &e.combiner);
#endif
}

Envelope envelope_of(MPI_Datatype type) {
  Envelope envelope;
  check_mpi(get_envelope(type, envelope), "MPI_Type_get_envelope");
  return envelope;
}

struct Arrays {
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> large_counts;
  std::vector<MPI_Datatype> types;
};

void get_contents(MPI_Datatype type, const Envelope& e, Arrays& out) {
#if MPI_VERSION >= 4
  const int code =
      PMPI_Type_get_contents_c(type, e.integers, e.addresses, e.large_counts, e.types, out.integers.data(),
                               out.addresses.data(), out.large_counts.data(), out.types.data());
#else
  const int code = PMPI_Type_get_contents(type, e.integers, e.addresses, e.types, out.integers.data(),
                                          out.addresses.data(), out.types.data());
#endif
  check_mpi(code, "MPI_Type_get_contents");
}

/// Open MPI's MPI_Type_get_contents returns a fresh copy of each subtype, which hides that two are the same:
/// a struct of two t, nested n times, would take 2^n steps. The function behind it lends the originals.
bool try_borrow_contents([[maybe_unused]] MPI_Datatype type, [[maybe_unused]] Envelope e,
                         [[maybe_unused]] Arrays& out) {
#ifdef HNBC_HAS_OMPI_GET_ARGS
  constexpr int which_contents = 1;
  return ompi_datatype_get_args != nullptr &&
         ompi_datatype_get_args(type, which_contents, &e.integers, out.integers.data(), &e.addresses,
                                out.addresses.data(), &e.types, out.types.data(), nullptr) == MPI_SUCCESS;
#else
  return false;
#endif
}

}  // namespace

bool is_predefined_combiner(int combiner) noexcept {
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
         combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

int combiner_of(MPI_Datatype type) { return envelope_of(type).combiner; }

TypeContents::TypeContents(MPI_Datatype type) {
  const Envelope envelope = envelope_of(type);
  combiner_ = envelope.combiner;
  if (combiner_ == MPI_COMBINER_NAMED) return;

  Arrays arrays{.integers = std::vector<int>(envelope.integers),
                .addresses = std::vector<MPI_Aint>(envelope.addresses),
                .large_counts = std::vector<MPI_Count>(envelope.large_counts),
                .types = std::vector<MPI_Datatype>(envelope.types)};
  // Nothing may throw once there are handles to free.
  integers_.values.reserve(arrays.integers.size());
  addresses_.values.reserve(arrays.addresses.size());
  large_counts_.values.reserve(arrays.large_counts.size());
  owns_types_ = !try_borrow_contents(type, envelope, arrays);
  if (owns_types_) get_contents(type, envelope, arrays);
  integers_.values.assign(arrays.integers.begin(), arrays.integers.end());
  addresses_.values.assign(arrays.addresses.begin(), arrays.addresses.end());
  large_counts_.values.assign(arrays.large_counts.begin(), arrays.large_counts.end());
  types_ = std::move(arrays.types);
}

TypeContents::~TypeContents() {
  if (!owns_types_) return;
  for (MPI_Datatype& type : types_) {
    // There is nobody to report an error to. A handle that MPI still cannot describe counts as predefined.
    Envelope envelope;
    if (get_envelope(type, envelope) != MPI_SUCCESS) get_envelope(type, envelope = {});
    if (!is_predefined_combiner(envelope.combiner)) PMPI_Type_free(&type);
  }
}

std::span<const std::int64_t> TypeContents::Queue::take(std::size_t n) {
  if (n > values.size() - taken) {
    throw Error{Fault::datatype, "MPI returned fewer arguments than the datatype's constructor takes"};
  }
  taken += n;
  return std::span{values}.subspan(taken - n, n);
}

}  // namespace hnbc::detail
