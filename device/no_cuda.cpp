// The driver in a build without CUDA.

#include <dlfcn.h>

#include "device/gpu.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

class NoDriver final : public GpuDriver {
 public:
  std::optional<GpuId> owner_of(Address /*address*/) override { return std::nullopt; }
  GpuId owner_of(Stream /*stream*/) override { throw refusal(); }
  std::unique_ptr<Gpu> enter(GpuId /*context*/, std::size_t /*pinned_bytes*/, Mover /*mover*/) override {
    throw refusal();
  }

 private:
  static Error refusal() { return {Fault::argument, "options.stream needs a build with -DHNBC_CUDA=ON"}; }
};

}  // namespace

std::unique_ptr<GpuDriver> GpuDriver::find() {
  void* const library = dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  dlclose(library);
  return std::make_unique<NoDriver>();
}

bool GpuDriver::is_built_in() noexcept { return false; }

}  // namespace hnbc::detail
