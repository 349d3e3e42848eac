#include "tools/tuning_output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>

#include "engine/settings/tuning_file.hpp"

namespace hnbc::tools {

using namespace detail;

TuningOutput::TuningOutput(const std::filesystem::path& file)
    : file_{weakly_canonical(absolute(file))}, draft_{file_.native() + "." + std::to_string(getpid())} {
  write_draft(read());
  remove(draft_);
}

void TuningOutput::replace(const TuningRule& measured, Tuning found) const {
  for (TuningRule rule : read()) {
    if (rule.algorithm->collective == measured.algorithm->collective && rule.ranks == measured.ranks &&
        rule.nodes == measured.nodes)
      rule.min_bytes = std::max(rule.min_bytes, measured.max_bytes + 1);
    if (rule.min_bytes <= rule.max_bytes) found.push_back(rule);
  }
  write_draft(found);
  if (exists(file_)) permissions(draft_, status(file_).permissions());
  rename(draft_, file_);
}

/// An empty file, such as mktemp makes, has nothing to lose.
Tuning TuningOutput::read() const {
  const bool is_new = !exists(file_) || (is_regular_file(file_) && file_size(file_) == 0);
  return is_new ? Tuning{} : read_tuning(file_);
}

void TuningOutput::write_draft(const Tuning& rules) const {
  if (std::ofstream draft{draft_}; draft << tuning_text(rules) << std::flush) return;
  const std::string reason = std::strerror(errno);
  std::error_code ignored;
  remove(draft_, ignored);
  throw std::runtime_error{"cannot write " + file_.native() + ": " + reason};
}

}  // namespace hnbc::tools
