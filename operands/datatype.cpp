#include "operands/datatype.hpp"

#include <mutex>

#include "operands/flatten.hpp"
#include "operands/in_finalize.hpp"
#include "operands/mpi_check.hpp"

namespace hnbc::detail {
namespace {

/// Held while a layout is added: a second thread's attribute would free the layout that the first returned.
std::mutex adding_mutex;

/// The key of the attribute that holds one reference to a derived type's layout. Written under the mutex, or
/// in MPI_Finalize. The default ordering publishes MPI's record of the key to readers outside the mutex.
std::atomic<int> layout_key{MPI_KEYVAL_INVALID};

int release_layout(MPI_Datatype /*type*/, int /*key*/, void* layout, void* /*state*/) {
  intrusive_ptr_release(static_cast<const Layout*>(layout));
  return MPI_SUCCESS;
}

/// Attributes that use the key stay valid, and a later finalize callback that needs a key makes another.
int free_layout_key(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*state*/) {
  int key = layout_key.exchange(MPI_KEYVAL_INVALID);
  if (key != MPI_KEYVAL_INVALID) PMPI_Type_free_keyval(&key);
  return MPI_SUCCESS;
}

void attach(MPI_Datatype type, LayoutPtr layout) {
  if (layout_key == MPI_KEYVAL_INVALID) {
    static bool will_be_freed = false;
    if (!will_be_freed) call_in_finalize(free_layout_key);
    will_be_freed = true;
    int key = MPI_KEYVAL_INVALID;
    check_mpi(PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, release_layout, &key, nullptr),
              "MPI_Type_create_keyval");
    layout_key = key;
  }
  check_mpi(PMPI_Type_set_attr(type, layout_key, const_cast<Layout*>(layout.get())), "MPI_Type_set_attr");
  layout.detach();
}

const Layout* attached_layout(MPI_Datatype type) {
  const int key = layout_key;
  if (key == MPI_KEYVAL_INVALID) return nullptr;
  void* layout = nullptr;
  int found = 0;
  check_mpi(PMPI_Type_get_attr(type, key, &layout, &found), "MPI_Type_get_attr");
  return found != 0 ? static_cast<const Layout*>(layout) : nullptr;
}

/// MPI has no query for this, but packing nothing checks the type and reports to the given communicator.
bool is_committed(MPI_Datatype type, MPI_Comm quiet) {
  const char in = 0;
  char out = 0;
  int position = 0;
  const int code = PMPI_Pack(&in, 0, type, &out, 1, &position, quiet);
  int error_class = MPI_SUCCESS;
  if (code != MPI_SUCCESS) PMPI_Error_class(code, &error_class);
  if (error_class != MPI_ERR_TYPE) check_mpi(code, "MPI_Pack");
  return code == MPI_SUCCESS;
}

}  // namespace

bool PredefinedLayouts::try_add(MPI_Datatype type, const Layout& layout) noexcept {
  if (used_ == slot_count / 2) return false;
  std::size_t index = home_of(type);
  while (slots_[index].layout.load(std::memory_order_relaxed) != nullptr) index = (index + 1) % slot_count;
  intrusive_ptr_add_ref(&layout);
  slots_[index].type = type;
  slots_[index].layout.store(&layout, std::memory_order_release);
  ++used_;
  return true;
}

const Layout& look_up_or_flatten(MPI_Datatype type, MPI_Comm quiet) {
  if (type == MPI_DATATYPE_NULL || type == MPI_Datatype{})
    throw Error{Fault::datatype, "the datatype is null"};
  if (const Layout* layout = attached_layout(type)) return *layout;

  // Outside the mutex, so that a large type holds up no other thread.
  if (!is_committed(type, quiet)) {
    throw Error{Fault::datatype, "the datatype is not committed; call MPI_Type_commit first"};
  }
  const LayoutPtr flattened = flatten(type);

  const std::lock_guard lock{adding_mutex};
  if (const Layout* layout = predefined_layouts.find(type)) return *layout;
  if (const Layout* layout = attached_layout(type)) return *layout;
  if (!flattened->predefined() || !predefined_layouts.try_add(type, *flattened)) attach(type, flattened);
  return *flattened;
}

}  // namespace hnbc::detail
