#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>
#include <vector>

#include "device/cuda_api.hpp"
#include "device/gpu.hpp"

/// kernels.cu, as a fat binary.
extern "C" [[gnu::visibility("hidden")]] const unsigned char hnbc_kernel_image[];

namespace hnbc::detail {
namespace {

/// What CUDA says of an address. All is zero for one that it does not know.
struct Facts {
  CUresult result = CUDA_SUCCESS;
  unsigned type = 0;
  // Some booleans are written as one byte, and some as four.
  unsigned managed = 0;
  unsigned shareable = 0;
  int ordinal = 0;
  CUcontext context = nullptr;
  unsigned long long id = 0;
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
};

enum class Detail : bool { owner, allocation };

Facts facts_of(const CudaApi& api, Address address, Detail detail) noexcept {
  Facts facts;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_BUFFER_ID,        CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&facts.type, &facts.managed,   &facts.ordinal, &facts.context,
                                         &facts.id,   &facts.shareable, &facts.start,   &facts.bytes};
  facts.result = api.pointer_attributes.attempt(detail == Detail::owner ? 4 : names.size(), names.data(),
                                                values.data(), address);
  return facts;
}

/// Makes a context current. Meanwhile this thread's calls do not disturb a graph that any thread captures.
class Current {
 public:
  Current(const CudaApi& api, CUcontext context) : api_{api} {
    api_.push_context(context);
    relaxed_ = api_.exchange_capture_mode.attempt(&mode_) == CUDA_SUCCESS;
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (relaxed_) api_.exchange_capture_mode.attempt(&mode_);
    CUcontext popped = nullptr;
    api_.pop_context.attempt(&popped);
  }

 private:
  const CudaApi& api_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool relaxed_;
};

class CudaGpu final : public Gpu {
 public:
  CudaGpu(const CudaApi& api, CUcontext context) : api_{api}, context_{context} {}

  /// If it throws, the destructor undoes what has been done.
  void set_up(std::size_t pinned_bytes, Mover mover) {
    const Current current{api_, context_};
    void* memory = nullptr;
    api_.allocate_pinned(&memory, pinned_bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    pinned_ = {static_cast<std::byte*>(memory), pinned_bytes};
    const Facts facts = facts_of(api_, reinterpret_cast<Address>(memory), Detail::allocation);
    if (facts.result != CUDA_SUCCESS) api_.free_pinned.attempt(std::exchange(pinned_, {}).data());
    api_.pointer_attributes.check(facts.result);
    pinned_id_ = facts.id;

    // The lanes must never queue behind a stream that waits for them, as they would behind the default
    // stream without this flag.
    int least = 0;
    int greatest = 0;
    api_.priority_range(&least, &greatest);
    for (CUstream& lane : lanes_) api_.create_stream(&lane, CU_STREAM_NON_BLOCKING, greatest);
    if (mover != Mover::kernel) return;
    api_.load_module(&module_, hnbc_kernel_image);
    api_.find_kernel(&fold_kernel_, module_, "hnbc_fold");
    api_.find_kernel(&copy_kernel_, module_, "hnbc_copy");
  }

  ~CudaGpu() override {
    if (!alive()) return;
    quietly([&] {
      // A stream that has been let go may have yet to read its word.
      if (has_held_) api_.synchronize_context.attempt();
      for (CUevent event : events_) api_.destroy_event.attempt(event);
      for (CUstream lane : lanes_) {
        if (lane != nullptr) api_.destroy_stream.attempt(lane);
      }
      if (module_ != nullptr) api_.unload_module.attempt(module_);
      for (const CUdeviceptr allocation : allocations_) api_.free.attempt(allocation);
      api_.free_pinned.attempt(pinned_.data());
    });
  }

  /// A context's handle may dangle or be reused, but its allocations go with it and their ids never return.
  bool alive() const noexcept override {
    if (pinned_.empty()) return false;
    const Facts facts = facts_of(api_, reinterpret_cast<Address>(pinned_.data()), Detail::allocation);
    return facts.result == CUDA_SUCCESS && facts.type != 0 && facts.id == pinned_id_;
  }

  std::span<std::byte> pinned() const noexcept override { return pinned_; }

  void copy(Lane lane, std::span<const Runs> runs, Mover mover) override {
    const Current current{api_, context_};
    if (mover == Mover::driver) {
      for (const Runs& each : runs) copy_by_driver(stream_of(lane), each);
      return;
    }
    while (!runs.empty()) {
      const std::span<const Runs> batch = runs.first(std::min(runs.size(), DeviceCopy::most_runs));
      runs = runs.subspan(batch.size());
      DeviceCopy argument{};
      std::ranges::copy(batch, argument.runs);
      std::size_t longest = 0;
      for (const Runs& each : batch) longest = std::max(longest, each.bytes * each.count);
      launch(copy_kernel_, longest, batch.size(), lane, &argument);
    }
  }

  void fold(const DeviceFold& fold) override {
    const Current current{api_, context_};
    DeviceFold argument = fold;
    launch(fold_kernel_, fold.bytes, 1, Lane::store, &argument);
  }

  Mark new_mark() override {
    const Current current{api_, context_};
    if (events_.size() == events_.capacity()) events_.reserve(2 * events_.size() + 1);
    CUevent event = nullptr;
    api_.create_event(&event, CU_EVENT_DISABLE_TIMING);
    return std::bit_cast<Mark>(events_.emplace_back(event));
  }

  void mark(Lane lane, Mark mark) override {
    const Current current{api_, context_};
    api_.record_event(std::bit_cast<CUevent>(mark), stream_of(lane));
  }

  bool passed(Mark mark) override {
    const Current current{api_, context_};
    const CUresult result = api_.query_event.attempt(std::bit_cast<CUevent>(mark));
    if (result != CUDA_ERROR_NOT_READY) api_.query_event.check(result);
    return result == CUDA_SUCCESS;
  }

  /// An error that lasts has ended all work in the context. One that does not is gone at the next try.
  void drain(Lane lane) noexcept override {
    CUresult result = CUDA_ERROR_UNKNOWN;
    for (int tries = 0; tries < 2 && result != CUDA_SUCCESS; ++tries)
      quietly([&] { result = api_.synchronize_stream.attempt(stream_of(lane)); });
  }

  void hold(Stream stream, Mark mark, const std::uint32_t* word, std::uint32_t value) override {
    const Current current{api_, context_};
    api_.record_event(std::bit_cast<CUevent>(mark), stream.handle());
    // With unified addressing, a device sees the memory of cuMemHostAlloc at the host's address.
    api_.wait_for_value(stream.handle(), reinterpret_cast<CUdeviceptr>(word), value,
                        CU_STREAM_WAIT_VALUE_GEQ);
    has_held_ = true;
  }

  std::optional<SharedAllocation> share(Address first, std::size_t bytes) noexcept override {
    const Facts facts = facts_of(api_, first, Detail::allocation);
    if (facts.result != CUDA_SUCCESS || facts.shareable == 0 || facts.managed != 0 ||
        first + bytes > facts.start + facts.bytes) {
      return std::nullopt;
    }
    CUipcMemHandle handle{};
    if (!quietly([&] { api_.handle_of(&handle, facts.start); })) return std::nullopt;
    return SharedAllocation{std::bit_cast<decltype(SharedAllocation::handle)>(handle), facts.id, facts.start,
                            facts.bytes};
  }

  std::optional<Address> open(const SharedAllocation& theirs) noexcept override {
    CUdeviceptr opened = 0;
    const bool done = quietly([&] {
      api_.open_handle(&opened, std::bit_cast<CUipcMemHandle>(theirs.handle),
                       CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    });
    return done ? std::optional<Address>{opened} : std::nullopt;
  }

  void close(Address opened) noexcept override {
    if (alive()) quietly([&] { api_.close_handle(opened); });
  }

  std::optional<Address> allocate(std::size_t bytes) override {
    allocations_.reserve(allocations_.size() + 1);
    CUdeviceptr allocation = 0;
    if (!quietly([&] { api_.allocate(&allocation, bytes); })) return std::nullopt;
    return allocations_.emplace_back(allocation);
  }

 private:
  [[nodiscard]] CUstream stream_of(Lane lane) const { return lanes_[static_cast<std::size_t>(lane)]; }

  /// Runs `action` in the context, and answers whether all went well.
  template <class Action>
  bool quietly(Action action) const noexcept {
    try {
      const Current current{api_, context_};
      return action(), true;
    } catch (const std::exception&) {
      return false;
    }
  }

  void copy_by_driver(CUstream stream, const Runs& runs) const {
    if (runs.are_rows()) {
      CUDA_MEMCPY2D rows{};
      rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
      rows.srcDevice = runs.from;
      rows.srcPitch = runs.from_step;
      rows.dstDevice = runs.to;
      rows.dstPitch = runs.to_step;
      rows.WidthInBytes = runs.bytes;
      rows.Height = runs.count;
      // A device may refuse a pitch.
      const CUresult result = api_.copy_rows.attempt(&rows, stream);
      if (result != CUDA_ERROR_INVALID_VALUE) return api_.copy_rows.check(result);
    }
    for (std::size_t run = 0; run < runs.count; ++run)
      api_.copy(runs.to + run * runs.to_step, runs.from + run * runs.from_step, runs.bytes, stream);
  }

  void launch(CUfunction kernel, std::size_t bytes, std::size_t rows, Lane lane, void* argument) const {
    constexpr unsigned threads = 256;
    constexpr std::size_t bytes_per_thread = 16;
    constexpr std::size_t most_blocks = 2048;
    const auto blocks =
        static_cast<unsigned>(std::min(bytes / (threads * bytes_per_thread), most_blocks / rows) + 1);
    api_.launch(kernel, blocks, static_cast<unsigned>(rows), 1, threads, 1, 1, 0, stream_of(lane), &argument,
                nullptr);
  }

  const CudaApi& api_;
  CUcontext context_;
  std::span<std::byte> pinned_;
  unsigned long long pinned_id_ = 0;
  std::array<CUstream, 2> lanes_{};
  CUmodule module_ = nullptr;
  CUfunction fold_kernel_ = nullptr;
  CUfunction copy_kernel_ = nullptr;
  std::vector<CUevent> events_;
  std::vector<CUdeviceptr> allocations_;
  bool has_held_ = false;
};

class CudaDriver final : public GpuDriver {
 public:
  explicit CudaDriver(void* library) : api_{library} {}
  ~CudaDriver() override { dlclose(api_.library); }

  std::optional<GpuId> owner_of(Address address) override {
    const Facts facts = facts_of(api_, address, Detail::owner);
    // The program has loaded the driver, or a stub of it, but has no memory from it.
    constexpr std::array unused{CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_DEINITIALIZED,
                                CUDA_ERROR_INVALID_CONTEXT, CUDA_ERROR_INVALID_VALUE,
                                CUDA_ERROR_NO_DEVICE,       CUDA_ERROR_STUB_LIBRARY,
                                CUDA_ERROR_NOT_FOUND};
    if (std::ranges::find(unused, facts.result) != unused.end()) return std::nullopt;
    api_.pointer_attributes.check(facts.result);
    if (facts.type != CU_MEMORYTYPE_DEVICE && facts.managed == 0) return std::nullopt;
    return std::bit_cast<GpuId>(facts.context != nullptr ? facts.context : context_on(facts.ordinal));
  }

  GpuId owner_of(Stream stream) override {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    api_.is_capturing(stream.handle(), &status);
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
      throw Error{Fault::argument, "options.stream is being captured, and a graph cannot hold a collective"};
    CUcontext context = nullptr;
    api_.context_of_stream(stream.handle(), &context);
    return std::bit_cast<GpuId>(context);
  }

  std::unique_ptr<Gpu> enter(GpuId context, std::size_t pinned_bytes, Mover mover) override {
    auto gpu = std::make_unique<CudaGpu>(api_, std::bit_cast<CUcontext>(context));
    gpu->set_up(pinned_bytes, mover);
    return gpu;
  }

 private:
  /// Memory from cudaMallocAsync or cuMemMap belongs to a device, and to none of its contexts.
  [[nodiscard]] CUcontext context_on(int ordinal) const {
    CUdevice device = 0;
    api_.device_of_ordinal(&device, ordinal);
    CUcontext context = nullptr;
    api_.current_context(&context);
    if (context != nullptr) {
      CUdevice current = 0;
      api_.current_device(&current);
      if (current == device) return context;
    }
    unsigned flags = 0;
    int active = 0;
    api_.primary_state(device, &flags, &active);
    if (active == 0) {
      throw Error{Fault::buffer, "a buffer is on GPU " + std::to_string(ordinal) +
                                     ", where this thread has no context; call cudaSetDevice first"};
    }
    // The program's own reference keeps it.
    api_.retain_primary(&context, device);
    api_.release_primary(device);
    return context;
  }

  const CudaApi api_;
};

}  // namespace

std::unique_ptr<GpuDriver> GpuDriver::find() {
  std::unique_ptr<void, int (*)(void*)> library{dlopen(library_name, RTLD_LAZY | RTLD_NOLOAD), dlclose};
  if (!library) return nullptr;
  auto driver = std::make_unique<CudaDriver>(library.get());
  std::ignore = library.release();
  return driver;
}

bool GpuDriver::is_built_in() noexcept { return true; }

}  // namespace hnbc::detail
