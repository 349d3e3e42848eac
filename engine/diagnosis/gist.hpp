#pragma once

#include <cstddef>

#include "requests/fragment.hpp"
#include "requests/program.hpp"

namespace hnbc::detail {

/// As much of a call as every message of it tells.
struct Gist {
  std::size_t size = 0;
  Rank root{};
  Signature signature;
};

[[nodiscard]] inline Gist gist_of(const Program& program) {
  return {program.size, program.root, program.signature};
}

/// The sender's. The label is of a kind that carries the size.
[[nodiscard]] inline Gist gist_of(const Label& label) {
  return {size_in(label.size), root_in(label.size), label.signature};
}

/// Whether a label comes unasked, and so carries the gist of its sender's call.
[[nodiscard]] inline bool has_gist(const Label& label) {
  return label.kind == Kind::data || label.kind == Kind::ask || label.kind == Kind::declaration ||
         label.kind == Kind::offer_to_read || label.kind == Kind::offer_to_write ||
         label.kind == Kind::ipc_offer;
}

}  // namespace hnbc::detail
