#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hnbc/builder.hpp"

namespace hnbc::detail {

using UpdateFunctions = std::vector<UpdateFunction>;

/// What the copies of one hnbc::Schedule and its requests share.
struct Recipe {
  Recipe(std::string its_name, std::function<void(hnbc::Builder&)> writer);
  ~Recipe();

  /// For a cached program to hold. The functions go with the program or with this recipe, whichever ends
  /// first, so that a cache never keeps what they have captured from its owner.
  [[nodiscard]] std::shared_ptr<UpdateFunctions> lend(UpdateFunctions functions);

  const std::uint64_t id;  ///< never 0, and never reused
  const std::string name;
  const std::function<void(hnbc::Builder&)> write;

 private:
  std::mutex mutex_;  ///< engines may compile one schedule at the same time
  std::vector<std::weak_ptr<UpdateFunctions>> lent_;
};

/// A number other than 0 that no other call in this process gives.
[[nodiscard]] std::uint64_t new_identity();

}  // namespace hnbc::detail
