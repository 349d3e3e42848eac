// Numbers and lists, as they stand in explanations, pictures and refusals.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hnbc::inspection {

using Words = std::vector<std::string>;

[[nodiscard]] std::string joined(const Words& words, const std::string& between = ", ");

/// "1 rank", "8 ranks".
[[nodiscard]] std::string counted(std::uint64_t number, std::string_view noun);

/// In the largest unit that divides them: "64 KiB", "1025 B".
[[nodiscard]] std::string exact_bytes(std::uint64_t bytes);

/// To three or four digits: "1.5 MiB", "341 KiB".
[[nodiscard]] std::string rounded_bytes(std::uint64_t bytes);

/// "0, 2-5".
[[nodiscard]] std::string ranges_of(std::vector<std::uint32_t> numbers);

/// Throws the std::invalid_argument that inspection.hpp promises.
[[noreturn]] void refuse(const std::string& complaint);

/// Refuses a value outside the bounds, which are included. `reason` says where those come from.
void check_range(std::string_view option, std::uint64_t value, std::uint64_t least, std::uint64_t most,
                 const std::string& reason = "");

}  // namespace hnbc::inspection
