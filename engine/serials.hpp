#pragma once

#include <cstdint>
#include <unordered_map>

#include "hnbc/error.hpp"
#include "requests/name.hpp"

namespace hnbc::detail {

/// The number of a persistent request on its communicator.
enum class Channel : std::uint32_t {};

/// Hands out a communicator's serials, and knows which have been started here.
class Serials {
 public:
  [[nodiscard]] Serial next() const { return static_cast<Serial>(next_); }
  void advance() { ++next_; }

  /// A persistent request's own count of starts. It may wrap: no two of its starts are live 2^31 apart.
  class Starts {
   public:
    explicit Starts(Channel channel) : channel_{channel} {}
    [[nodiscard]] Serial next() const {
      return static_cast<Serial>(persistent_bit | std::uint64_t{static_cast<std::uint32_t>(channel_)} << 32 |
                                 count_);
    }
    void advance() { ++count_; }

   private:
    friend class Serials;
    Channel channel_;
    std::uint32_t count_ = -100U;  // wraps early, so that tests cross it
  };

  [[nodiscard]] Starts& open_channel() {
    if (next_channel_ == std::uint32_t{1} << 31) {
      throw Error{Fault::request, "a communicator can have at most 2^31 persistent requests made on it"};
    }
    const auto channel = static_cast<Channel>(next_channel_);
    Starts& starts = channels_.try_emplace(channel, channel).first->second;
    ++next_channel_;
    return starts;
  }
  void close(const Starts& starts) noexcept { channels_.erase(Channel{starts.channel_}); }

  /// Whether this rank may still start the collective. If not, whatever arrives for it is too late.
  [[nodiscard]] bool is_to_come(Serial serial) const {
    const auto bits = static_cast<std::uint64_t>(serial);
    if ((bits & persistent_bit) == 0) return bits >= next_;
    const auto channel = static_cast<std::uint32_t>((bits ^ persistent_bit) >> 32);
    const auto open = channels_.find(static_cast<Channel>(channel));
    if (open == channels_.end()) return channel >= next_channel_;
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(bits) - open->second.count_) >= 0;
  }

 private:
  static constexpr std::uint64_t persistent_bit = std::uint64_t{1} << 63;

  std::uint64_t next_ = 0;
  std::uint32_t next_channel_ = 0;
  std::unordered_map<Channel, Starts> channels_;
};

}  // namespace hnbc::detail
