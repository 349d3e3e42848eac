// Settings and tuning files at their limits and far past them, with a cap on memory.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <filesystem>
#include <string>

#include "../support/memory_cap.hpp"
#include "engine/settings/settings.hpp"
#include "engine/settings/tuning_file.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

constexpr std::size_t one_mib = 1 << 20;

template <class Action>
void expect_refusal_in_little_memory(const std::string& words, Action action) {
  const test::MemoryCap cap{8 * one_mib};
  try {
    (void)action();
    ADD_FAILURE() << "no refusal with: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.fault(), Fault::setting);
    EXPECT_NE(std::string{error.what()}.find(words), std::string::npos) << error.what();
  }
}

std::string filled_with(const std::string& item, std::size_t bytes) {
  std::string text;
  while (text.size() + item.size() <= bytes) text += item;
  return text;
}

TEST(MemoryCap, Holds) {
  const test::MemoryCap cap{8 * one_mib};
  EXPECT_EQ(mmap(nullptr, 16 * one_mib, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MAP_FAILED);
}

TEST(ReaderLimits, ALongerSettingThanLinuxPassesOnIsRefused) {
  for (const std::size_t bytes : {longest_setting + 1, 16 * one_mib}) {
    for (const std::string_view name : Settings::names()) {
      const Environment environment{{std::string{name}, std::string(bytes, '1')}};
      expect_refusal_in_little_memory(
          std::string{name} + " has " + std::to_string(bytes) + " bytes, but may have at most 131072",
          [&] { return Settings::read(environment); });
    }
  }
}

TEST(ReaderLimits, TheLongestSettingIsReadWhole) {
  EXPECT_EQ(Settings::read({{"HNBC_NODES", filled_with("0,", longest_setting - 2) + "17"}}).nodes.size(),
            longest_setting / 2);
}

TEST(ReaderLimits, ALargerTuningFileIsRefusedUnread) {
  // It has no blocks, and no name that could be left behind.
  const int descriptor = memfd_create("tuning", 0);
  const std::string file = "/proc/self/fd/" + std::to_string(descriptor);
  std::filesystem::resize_file(file, one_mib);
  EXPECT_EQ(read_tuning_text(file).size(), one_mib);
  for (const std::size_t bytes : {one_mib + 1, one_mib * one_mib}) {
    std::filesystem::resize_file(file, bytes);
    expect_refusal_in_little_memory("may have at most 1048576", [&] { return read_tuning_text(file); });
  }
  close(descriptor);
}

TEST(ReaderLimits, DeepNestingIsRefusedWhereItPassesTheLimit) {
  for (const char* opening : {"[", R"({"a":)", R"([{"a":)"}) {
    const std::string text = filled_with(opening, one_mib);
    expect_refusal_in_little_memory("nested too deeply", [&] { return parse_tuning(text, ""); });
  }
}

// In quadratic time this would take a minute.
TEST(ReaderLimits, TheMostObjectsThatAFileCanHoldAreRead) {
  const std::string text = R"({"hnbc_tuning": 1, "rules": [)" + filled_with("{},", one_mib - 40) + "{}]}";
  try {
    (void)parse_tuning(text, "");
    ADD_FAILURE() << "empty rules were taken";
  } catch (const Error& error) {
    EXPECT_NE(std::string{error.what()}.find(R"(rule 1 lacks "collective")"), std::string::npos)
        << error.what();
  }
}

}  // namespace
}  // namespace hnbc::detail
