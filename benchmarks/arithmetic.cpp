// Allreduces of the same bytes with other types, ops and options, beside a plain sum of floats.

#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "harness.hpp"
#include "hnbc/hnbc.hpp"

namespace hnbc::bench {
namespace {

/// All contenders use the same memory, so that none has luck with its pages.
struct SharedWords {
  std::vector<std::uint32_t> in;
  std::vector<std::uint32_t> out;
  bool (*is_right)(std::uint32_t input, std::uint32_t output) = nullptr;
};

/// Two normal numbers as f16 or bf16, and one as a float. It has few bits set, so that its sums hardly round.
std::uint32_t word_for(int call) { return 0x3c00'3c00 + 0x0400'0400 * static_cast<std::uint32_t>(call % 3); }

template <class T, class Op>
bool is_fold_of(std::uint32_t input, std::uint32_t output) {
  const float operand = std::bit_cast<std::array<T, 4 / sizeof(T)>>(input).back();
  const float result = std::bit_cast<std::array<T, 4 / sizeof(T)>>(output).back();
  return std::abs(result / operand / (std::same_as<Op, Average> ? 1 : world_size()) - 1) < 0.01;
}

template <class T, class Op>
Contender allreduce_of(const char* name, const std::shared_ptr<SharedWords>& words, Op op,
                       Options options = {}) {
  const std::size_t count = words->in.size() * 4 / sizeof(T);
  const std::span in{reinterpret_cast<const T*>(words->in.data()), count};
  const std::span out{reinterpret_cast<T*>(words->out.data()), count};
  return {name, [=] {
            iallreduce(in, out, op, MPI_COMM_WORLD, options).wait();
            words->is_right = is_fold_of<T, Op>;
          }};
}

Job beside_a_float_sum(std::size_t bytes) {
  const auto words = std::make_shared<SharedWords>();
  words->in.resize(bytes / 4);
  words->out.resize(bytes / 4);
  Job job;
  job.calls_per_round = calls_for(bytes);
  job.prepare = [words](int call) { std::ranges::fill(words->in, word_for(call)); };
  job.check = [words](int call) {
    return words->is_right(word_for(call), words->out.front()) &&
           std::ranges::count(words->out, words->out.front()) == std::ssize(words->out);
  };
  job.contenders = {allreduce_of<float>("hnbc", words, std::plus{}),
                    allreduce_of<bf16>("bf16", words, std::plus{}),
                    allreduce_of<f16>("f16", words, std::plus{}),
                    allreduce_of<float>("average", words, average),
                    allreduce_of<bf16>("bf16_average", words, average),
                    allreduce_of<f16>("f16_average", words, average),
                    allreduce_of<float>("reproducible", words, std::plus{}, {.reproducible = true})};
  return job;
}

}  // namespace

void add_arithmetic_races() {
  for (const std::size_t bytes :
       {8, 200, 1 << 10, 8 << 10, 24'000, 64 << 10, 300'000, 1 << 20, 4 << 20, 16 << 20})
    add_race("arithmetic", std::to_string(bytes), [bytes] { return beside_a_float_sum(bytes); });
}

}  // namespace hnbc::bench
