#include "support/assertions.hpp"

namespace hnbc::test {

testing::AssertionResult mentions(std::string_view text, std::string_view words) {
  if (text.find(words) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" does not mention \"" << words << '"';
}

std::optional<Error> error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

testing::AssertionResult fails(Fault fault, std::string_view words, const std::function<void()>& action) {
  const std::optional<Error> error = error_of(action);
  if (!error) return testing::AssertionFailure() << "no error";
  if (error->fault() == fault) return mentions(error->what(), words);
  return testing::AssertionFailure() << "fault " << static_cast<int>(error->fault()) << ": " << error->what();
}

std::string stderr_of(const std::function<void()>& action) {
  testing::internal::CaptureStderr();
  action();
  return testing::internal::GetCapturedStderr();
}

}  // namespace hnbc::test
