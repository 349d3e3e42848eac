#include "support/process.hpp"

#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace hnbc::test {

std::vector<Mapping> shared_mappings() {
  std::vector<Mapping> mappings;
  std::ifstream smaps{"/proc/self/smaps"};
  bool shared = false;
  for (std::string line; std::getline(smaps, line);) {
    std::istringstream fields{line};
    std::string key;
    std::string value;
    fields >> key >> value;
    if (!key.ends_with(':')) {
      shared = value.ends_with('s');
      const std::size_t path = std::min(line.find('/'), line.size());
      if (shared) mappings.push_back({key, line.substr(path), 0, 0});
    }
    if (shared && key == "Size:") mappings.back().bytes = std::stoul(value) << 10;
    if (shared && key == "Rss:") mappings.back().resident_bytes = std::stoul(value) << 10;
  }
  return mappings;
}

std::size_t arena_count() { return std::ranges::count_if(shared_mappings(), &Mapping::is_arena); }

std::vector<std::string> open_files() {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    std::error_code closed_meanwhile;
    files.push_back(std::filesystem::read_symlink(entry, closed_meanwhile));
  }
  return files;
}

std::size_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace hnbc::test
