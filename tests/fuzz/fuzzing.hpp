#pragma once

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "hnbc/error.hpp"

namespace hnbc::test {

/// libFuzzer keeps the input of a run that aborts.
inline void demand(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "it is not so that %s\n", claim);
  std::abort();
}

/// Whatever was typed, a refusal is one short line of UTF-8 that cannot steer a terminal.
inline void demand_clear_refusal(const Error& error) {
  const std::string message = error.what();
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  const bool is_clear = error.fault() == Fault::setting && message.size() < 2000 &&
                        std::ranges::none_of(message, is_control) &&
                        boost::locale::conv::utf_to_utf<char>(message) == message;
  if (!is_clear) std::fprintf(stderr, "%s\n", error.what());
  demand(is_clear, "the refusal is a short line of text");
}

}  // namespace hnbc::test
