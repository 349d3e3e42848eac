#pragma once

#include <gtest/gtest.h>

#include <string_view>
#include <vector>

#include "schedules/verifier/verifier.hpp"

namespace hnbc::detail {

/// Whether the verifier finds this fault, and its message begins as given.
inline testing::AssertionResult rejects(const std::vector<Plan>& plans, const Contract& contract, Fault fault,
                                        std::string_view message_start) {
  try {
    verify(plans, contract);
  } catch (const Rejection& rejection) {
    if (rejection.fault() == fault && std::string_view{rejection.what()}.starts_with(message_start)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "fault " << index(rejection.fault()) << ": " << rejection.what();
  }
  return testing::AssertionFailure() << "the plans passed";
}

}  // namespace hnbc::detail
