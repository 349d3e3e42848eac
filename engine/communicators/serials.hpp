#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "hnbc/error.hpp"
#include "hnbc/key.hpp"
#include "requests/name.hpp"

namespace hnbc::detail {

/// The number of a persistent request on its communicator.
enum class Channel : std::uint32_t {};

/// Hands out a communicator's serials, and knows which have been started here.
class Serials {
 public:
  [[nodiscard]] Serial next() const { return static_cast<Serial>(next_); }
  void advance() { ++next_; }

  /// A persistent request's or a key's own count of starts. It may wrap: no two of them are live 2^29 apart.
  class Starts {
   public:
    explicit Starts(std::uint64_t series) : next_{series | first_count} {}
    [[nodiscard]] Serial next() const { return static_cast<Serial>(next_); }
    void advance() { next_ = series() | ((next_ + 1) & count_mask); }

   private:
    friend class Serials;
    [[nodiscard]] std::uint64_t series() const { return next_ & ~count_mask; }

    std::uint64_t next_;
  };

  /// Throws Error if the key is out of range, and std::bad_alloc.
  [[nodiscard]] Starts& of(Key key) {
    if (!key.in_range()) throw Error{Fault::argument, "options.key must be from 0 to 4294967295"};
    return open(keyed_bit | std::uint64_t{key.number()} << count_bits);
  }

  [[nodiscard]] Starts& open_channel() {
    if (next_channel_ == std::uint32_t{1} << 31) {
      throw Error{Fault::request, "a communicator can have at most 2^31 persistent requests made on it"};
    }
    Starts& starts = open(series_of(static_cast<Channel>(next_channel_)));
    ++next_channel_;
    return starts;
  }
  /// A key's count lasts as long as the communicator, since any rank may come back to it.
  void close(const Starts& starts) noexcept {
    if ((starts.series() & persistent_bit) != 0) by_series_.erase(starts.series());
  }

  /// Whether this rank may still start the collective. If not, whatever arrives for it is too late.
  [[nodiscard]] bool is_to_come(Serial serial) const {
    const auto bits = static_cast<std::uint64_t>(serial);
    if ((bits & (persistent_bit | keyed_bit)) == 0) return bits >= next_;
    const auto found = by_series_.find(bits & ~count_mask);
    if (found != by_series_.end()) return ((bits - found->second.next_) & count_mask) <= count_mask / 2;
    return (bits & persistent_bit) == 0 || bits >= series_of(static_cast<Channel>(next_channel_));
  }

  /// For example "collective 12", "start 3 of persistent request 0" or "use 1 of key 7".
  [[nodiscard]] static std::string describe(Serial serial) {
    const auto bits = static_cast<std::uint64_t>(serial);
    if ((bits & (persistent_bit | keyed_bit)) == 0) return "collective " + std::to_string(bits + 1);
    const std::string count = std::to_string(((bits - first_count) & count_mask) + 1);
    const std::string series = std::to_string(static_cast<std::uint32_t>(bits >> count_bits));
    return (bits & keyed_bit) != 0 ? "use " + count + " of key " + series
                                   : "start " + count + " of persistent request " + series;
  }

 private:
  static constexpr std::uint64_t persistent_bit = std::uint64_t{1} << 63;
  static constexpr std::uint64_t keyed_bit = std::uint64_t{1} << 62;
  static constexpr int count_bits = 30;
  static constexpr std::uint64_t count_mask = (std::uint64_t{1} << count_bits) - 1;
  static constexpr std::uint64_t first_count = count_mask - 99;  // wraps early, so that tests cross it

  static std::uint64_t series_of(Channel channel) {
    return persistent_bit | std::uint64_t{static_cast<std::uint32_t>(channel)} << count_bits;
  }
  Starts& open(std::uint64_t series) { return by_series_.try_emplace(series, series).first->second; }

  std::uint64_t next_ = 0;
  std::uint32_t next_channel_ = 0;
  std::unordered_map<std::uint64_t, Starts> by_series_;
};

}  // namespace hnbc::detail
