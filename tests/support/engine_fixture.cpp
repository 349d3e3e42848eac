#include "support/engine_fixture.hpp"

#include <algorithm>

namespace hnbc::test {

std::ostream& operator<<(std::ostream& out, const Config& config) {
  std::string nodes = config.nodes;
  std::erase(nodes, ',');
  if (config.nodes == shared_memory) nodes = "shared";
  if (config.nodes == mpi_messages) nodes = "messages";
  return out << nodes << '_' << config.chunk_bytes << (config.algorithm.empty() ? "" : "_")
             << config.algorithm;
}

std::vector<std::string> layouts() {
  switch (size_of(MPI_COMM_WORLD)) {
    case 1:
      return {shared_memory};
    case 2:
      return {shared_memory, mpi_messages};
    case 3:
      return {shared_memory, mpi_messages, "0,0,1,1", "0,1,1,0"};
    default:
      return {shared_memory, mpi_messages, "0,0,1,1", "0,1,1,0", "0,0,0,1"};
  }
}

std::vector<Config> small_configs() {
  std::vector<Config> all;
  for (const std::string& nodes : layouts()) all.push_back({nodes, Config::least_chunk});
  return all;
}

std::vector<Config> configs() {
  std::vector<Config> all = small_configs();
  all.push_back({shared_memory});
  if (size_of(MPI_COMM_WORLD) > 1) all.push_back({mpi_messages});
  return all;
}

Engine make_engine(const Config& config, MPI_Comm comm) {
  const Configured configured{config};
  return Engine{comm};
}

void EngineTest::TearDown() {
  EXPECT_FALSE(engine.poll().pending);
  EXPECT_TRUE(Sum(100, 0xdead).run()) << "after the test";
}

void EngineTest::meet_polling() {
  meet([this] { engine.poll(); });
}

void EngineTest::settle() {
  // A message on its way may take a few polls to show, so one quiet round proves little.
  for (int quiet_rounds = 0; quiet_rounds < 3;) {
    bool worked = false;
    while (engine.poll().worked) worked = true;
    quiet_rounds = on_all_ranks(!worked) ? quiet_rounds + 1 : 0;
  }
}

Sum::Sum(std::size_t count, Word salt, MPI_Comm comm)
    : comm_{comm}, rank_{rank_in(comm)}, ranks_{size_of(comm)}, send_{count}, receive_{count} {
  refill(salt);
}

void Sum::refill(Word salt) {
  salt_ = salt;
  std::ranges::copy(input_of(rank_, send().size(), salt), send_.words().begin());
}

Request Sum::start(const Options& options) {
  return iallreduce(send(), receive(), std::plus{}, comm_, options);
}

PersistentRequest Sum::init() { return allreduce_init(send(), receive(), std::plus{}, comm_); }

testing::AssertionResult Sum::right(WordOp op) {
  if (auto kept = same_words(send(), input_of(rank_, send().size(), salt_)); !kept)
    return kept << " in the send buffer";
  return same_words(receive(), folded(ranks_, send().size(), salt_, op));
}

testing::AssertionResult Sum::run(const Options& options) {
  start(options).wait();
  return right();
}

}  // namespace hnbc::test
