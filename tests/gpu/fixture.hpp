#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "cuda.hpp"
#include "stand_in/controls.hpp"
#include "support/engine_fixture.hpp"

/// STAND_IN(count)("waits") calls stand_in_count.
#define STAND_IN(name) \
  reinterpret_cast<decltype(&stand_in_##name)>(dlsym(::hnbc::test::cuda_library(), "stand_in_" #name))

#define NEEDS_STAND_IN() \
  if (STAND_IN(count) == nullptr) GTEST_SKIP() << "it looks into the driver"

namespace hnbc::test {

struct GpuConfig {
  std::string use;  ///< HNBC_GPU
  std::string nodes = shared_memory;
  std::string algorithm{};
  std::size_t chunk_bytes = 256;

  [[nodiscard]] Engine engine(ProgressBy by = ProgressBy::callers) const {
    const Variable gpu{"HNBC_GPU", use};
    const Variable progress{"HNBC_PROGRESS", by == ProgressBy::thread ? "thread" : "callers"};
    return make_engine({nodes, chunk_bytes, algorithm});
  }

  friend std::ostream& operator<<(std::ostream& out, const GpuConfig& config) {
    return out << config.use << '_' << Config{config.nodes, config.chunk_bytes};
  }
};

/// The buffers of one allreduce.
class GpuSum {
 public:
  explicit GpuSum(std::size_t count, Word salt = 0, MemoryKind kind = MemoryKind::device)
      : send{input_of(rank_in(MPI_COMM_WORLD), count, salt), kind},
        receive{Words(count), kind},
        count_{count},
        salt_{salt} {}

  Request start(const Options& options = {}, MPI_Comm comm = MPI_COMM_WORLD) const {
    return iallreduce(send.as<const Word>(), receive.as<Word>(), std::plus{}, comm, options);
  }
  [[nodiscard]] Words expected() const { return folded(size_of(MPI_COMM_WORLD), count_, salt_); }
  [[nodiscard]] testing::AssertionResult right() const {
    return same_words(receive.read<Word>(), expected());
  }
  [[nodiscard]] testing::AssertionResult run() const { return start().wait(), right(); }

  GpuMemory send;
  GpuMemory receive;

 private:
  std::size_t count_;
  Word salt_;
};

/// Runs for each use of a GPU, on one node and with one rank per node.
class Gpu : public JobTest, public testing::WithParamInterface<GpuConfig> {
 protected:
  /// Many pieces, and not a whole number of them.
  const std::size_t long_count = 40 * GetParam().chunk_bytes + 3;
};

}  // namespace hnbc::test
