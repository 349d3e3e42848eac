// The tuning file's format. Whatever is wrong with one is an Error{Fault::setting} that names the place.

#pragma once

#include <filesystem>
#include <string>

#include "schedules/tuning.hpp"

namespace hnbc::detail {

[[nodiscard]] std::string read_tuning_text(const std::filesystem::path& file);

/// `file` is only for messages.
[[nodiscard]] Tuning parse_tuning(const std::string& text, const std::filesystem::path& file);

/// Both at once.
[[nodiscard]] Tuning read_tuning(const std::filesystem::path& file);

[[nodiscard]] std::string tuning_text(const Tuning& tuning);

}  // namespace hnbc::detail
