#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "engine/topology/survey.hpp"
#include "requests/name.hpp"

namespace hnbc::detail {

/// What an engine has served, for HNBC_REPORT.
class Report {
 public:
  void count(const Signature& signature, std::size_t bytes) {
    Tally& tally = by_algorithm_[signature.algorithm];
    ++tally.calls;
    tally.bytes += bytes;
  }

  [[nodiscard]] std::string text(const Topology& topology, int single_copy_refusal) const;

 private:
  struct Tally {
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
  };

  std::array<Tally, 256> by_algorithm_;
};

}  // namespace hnbc::detail
