// With TEST_CUDA set, puts the buffers of a program's Trials in memory of all kinds.

#include <array>
#include <cstdlib>

#include "cuda.hpp"
#include "engine/collectives/storage.hpp"

namespace hnbc::test {
namespace {

class GpuTwin final : public Twin {
 public:
  GpuTwin(std::size_t words, MemoryKind kind, int gpu) : memory_{words * sizeof(Word), kind, gpu} {}

  Word* address() const override { return memory_.as<Word>().data(); }
  void write(const Words& words) const override { memory_.write(words.data()); }
  Words read() const override { return memory_.read<Word>(); }

 private:
  GpuMemory memory_;
};

std::shared_ptr<Twin> make_gpu_twin(std::size_t words, std::uint64_t luck) {
  using enum MemoryKind;
  constexpr std::array kinds{pageable, pageable, pinned, managed, pooled, device,
                             device,   device,   device, device,  device};
  // Now and then a rank's two buffers are on different GPUs.
  return std::make_shared<GpuTwin>(words, kinds[luck % kinds.size()], luck % 16 == 0 ? 1 : 0);
}

[[gnu::constructor]] void ask_for_twins() {
  if (std::getenv("TEST_CUDA") != nullptr) Twin::make = make_gpu_twin;
}

}  // namespace
}  // namespace hnbc::test
