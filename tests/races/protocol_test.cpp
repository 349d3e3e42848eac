// The shared-memory protocol between ranks that are threads.
//
// In each test whose name says that something orders, nothing else does. So with TEST_WEAKEN, which makes its
// release relaxed, the sanitizer must report a race.

#include <list>

#include "dice.hpp"
#include "engine/core.hpp"
#include "one_mapping.hpp"
#include "pause.hpp"
#include "run_engines.hpp"
#include "trial.hpp"

namespace hnbc::test {
namespace {

using detail::SharedMemoryLink;

constexpr std::size_t pair_chunk = 16 << 10;

/// Runs `program` on two ranks, each with its link to the other.
void run_pair(const std::function<void(int, Engine&, SharedMemoryLink&)>& program) {
  run_engines({0, 2}, {shared_memory, pair_chunk}, [&](int rank, Engine& engine) {
    program(rank, engine, *engine.core()->network.shared_memory_->links().front());
  });
}

/// From rank 0, one at a time. Nothing but receipts goes the other way.
void broadcast(int rank, int times, std::size_t words) {
  for (int time = 0; time < times; ++time) {
    Words data = input_of(rank, words, time);
    ibcast(data, 0, MPI_COMM_WORLD).wait();
    EXPECT_TRUE(same_words(data, input_of(0, words, time)));
    gather();
  }
}

TEST(Protocol, AStampOrdersARecordBeforeItsReading) {
  run_pair([](int rank, Engine&, SharedMemoryLink& link) {
    offer_to_weaken(link.out_.memory_, (link.out_.mask_ + 1) * detail::cache_line);
    broadcast(rank, 3, 100);
  });
}

TEST(Protocol, ACellReceiptOrdersAReadingBeforeTheNextLap) {
  run_pair([](int rank, Engine&, SharedMemoryLink& link) {
    offer_to_weaken(&link.my_receipts_.cells, sizeof link.my_receipts_.cells);
    broadcast(rank, 70, 300);
    EXPECT_TRUE(rank != 0 || link.out_.position() > link.out_.mask_);
  });
}

TEST(Protocol, AChunkReceiptOrdersAReadingBeforeTheChunksNextUse) {
  run_pair([](int rank, Engine&, SharedMemoryLink& link) {
    offer_to_weaken(&link.my_receipts_.chunks, sizeof link.my_receipts_.chunks);
    broadcast(rank, 2 * detail::ArenaMap::chunk_count, 1000);
  });
}

/// One rank copies one slice of a long message by itself. The other then does all the rest.
void copy_one_slice(int copier) {
  run_pair([&](int rank, Engine& engine, SharedMemoryLink& link) {
    offer_to_weaken(&link.single_copy_.theirs_, sizeof(detail::OfferWords));
    // More than a slice, and more than the sender can stream alone only if that is to copy.
    const std::size_t words = (copier == 0 ? 30 : 7) * pair_chunk / sizeof(Word);
    Words data = input_of(rank, words);
    Request request = ibcast(data, 0, MPI_COMM_WORLD);
    gather();
    while (rank == copier && single_copies() == 0) engine.poll();
    EXPECT_FALSE(detail::Waiter::ended(request));
    gather();
    for (const int turn : {1 - copier, copier}) {
      if (rank == turn) {
        request.wait();
        EXPECT_TRUE(same_words(data, input_of(0, words)));
        std::ranges::fill(data, 0);
      }
      gather();
    }
  });
}

TEST(Protocol, AnOfferOrdersAPeersReadingBeforeTheEndOfTheRequest) { copy_one_slice(1); }

TEST(Protocol, ARankFinishesWhatItsPeerHasBegunToWrite) { copy_one_slice(0); }

TEST(Protocol, ALentBufferIsItsOwnersAgainWhenTheRequestEnds) {
  run_pair([](int rank, Engine&, SharedMemoryLink& link) {
    constexpr std::size_t words = 20'000;
    std::vector<Word, allocator<Word>> input(words);
    std::vector<Word, allocator<Word>> output(words);
    for (Word salt = 0; salt < 4; ++salt) {
      std::ranges::copy(input_of(rank, words, salt), input.begin());
      iallreduce(input, output, std::plus{}, MPI_COMM_WORLD).wait();
      EXPECT_TRUE(same_words(output, folded(2, words, salt)));
    }
    EXPECT_TRUE(link.my_receipts_.maps_heap);
    gather();
  });
}

TEST(Protocol, RandomCollectivesRaceNowhere) {
  const std::uint64_t first = setting("TEST_SEED", 0);
  for (std::uint64_t seed = first; seed < first + setting("TEST_SEEDS", 12); ++seed) {
    Dice shared{seed};
    const Config config{seed % 4 == 3 ? "0,0,0,1" : shared_memory,
                        shared.among<std::size_t>({64, 256, 4096})};
    run_engines({seed, 2 + static_cast<int>(seed % 3)}, config, [&](int rank, Engine&) {
      Dice dice = shared;
      Dice own{~seed - rank};
      const Venue venue = Venue::world().as_ring();
      for (int flight = 0; flight < 6; ++flight) {
        std::list<Trial> trials;
        while (trials.size() < 4) {
          const Rule& rule = rules()[dice.below(rules().size())];
          // A borrowed op would run inside a stand-in, hidden from the sanitizer.
          Scenario scenario = draw_form(dice, rule.collective, venue);
          if (scenario.op == OpForm::borrowed) scenario.op = OpForm::callable;
          const auto words = dice.among<std::size_t>(
              {8, config.chunk_bytes, std::min<std::size_t>(10 * config.chunk_bytes, 6'000)});
          scenario.items = 1 + dice.below(words) / scenario.item_words;
          trials.emplace_back(scenario, venue).start();
        }
        if (own.one_in(3)) stay_away(std::chrono::milliseconds{3});
        for (Trial& trial : trials) EXPECT_TRUE(trial.finish());
      }
    });
  }
}

}  // namespace
}  // namespace hnbc::test
