// What the tests of any collective need: an engine for each way that data can travel.

#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include "hnbc/hnbc.hpp"
#include "support/assertions.hpp"
#include "support/job.hpp"
#include "support/variables.hpp"
#include "support/words.hpp"

namespace hnbc::test {

/// The settings of an engine.
struct Config {
  static constexpr std::size_t default_chunk = 64 << 10;
  static constexpr std::size_t least_chunk = 64;

  std::string nodes{};
  std::size_t chunk_bytes = default_chunk;
  std::string algorithm{};

  /// Enough words to use up the credit of any link, so that the sender must ask.
  [[nodiscard]] std::size_t long_count() const { return 20 * chunk_bytes + 3; }

  /// As in the name of a test.
  friend std::ostream& operator<<(std::ostream& out, const Config& config);
};

/// While it lives, new engines take the Config.
class Configured {
 public:
  explicit Configured(const Config& config)
      : nodes_{"HNBC_NODES", config.nodes},
        chunk_bytes_{"HNBC_CHUNK_BYTES", std::to_string(config.chunk_bytes)},
        algorithm_{"HNBC_ALGORITHM", config.algorithm} {}

 private:
  Variable nodes_;
  Variable chunk_bytes_;
  Variable algorithm_;
};

inline const std::string shared_memory = "0";
inline const std::string mpi_messages = "0,1,2,3,4,5,6,7";

/// The values of HNBC_NODES that differ for this many ranks: one node, a node each, and mixtures.
[[nodiscard]] std::vector<std::string> layouts();
/// Each layout with the least chunks, which bring short vectors onto the paths of long ones.
[[nodiscard]] std::vector<Config> small_configs();
/// Those, and the two pure layouts as they are by default.
[[nodiscard]] std::vector<Config> configs();

[[nodiscard]] Engine make_engine(const Config& config = {}, MPI_Comm comm = MPI_COMM_WORLD);

/// A test that all ranks begin together.
class JobTest : public testing::Test {
 protected:
  JobTest() { meet(); }

  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  const int last_rank = ranks - 1;
};

/// A test that runs once for each of some Configs. Afterwards its engine must still work.
class EngineTest : public JobTest, public testing::WithParamInterface<Config> {
 protected:
  void TearDown() override;

  /// Meets the others, and polls until then.
  void meet_polling();
  /// Polls until no rank has anything left that it can do.
  void settle();

  const std::size_t long_count = GetParam().long_count();
  Engine engine = make_engine(GetParam());
};

/// The buffers of one allreduce, filled with this rank's input.
class Sum {
 public:
  explicit Sum(std::size_t count, Word salt = 0, MPI_Comm comm = MPI_COMM_WORLD);

  [[nodiscard]] std::span<const Word> send() { return send_.words(); }
  [[nodiscard]] std::span<Word> receive() { return receive_.words(); }
  void refill(Word salt);

  Request start(const Options& options = {});
  PersistentRequest init();

  /// Whether the result is the fold of all inputs, and this rank's input is as it was.
  [[nodiscard]] testing::AssertionResult right(WordOp op = add);
  /// Starts, waits and checks.
  [[nodiscard]] testing::AssertionResult run(const Options& options = {});

 private:
  MPI_Comm comm_;
  // Copies, so that the communicator may be freed before the check.
  int rank_;
  int ranks_;
  Word salt_ = 0;
  Guarded send_;
  Guarded receive_;
};

}  // namespace hnbc::test
