#pragma once

#include <boost/intrusive/list.hpp>
#include <optional>

#include "hnbc/error.hpp"

namespace hnbc::detail {

struct Callback;

/// The hook of anything that sits in at most one queue, and can leave it without knowing which.
using QueueHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

template <class T>
using Queue = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

/// Told once that a request has ended, and with which error if any.
struct Completion {
  void (*call)(void* argument, const std::optional<Error>& error) noexcept = nullptr;
  void* argument = nullptr;
};

/// What every request has: whether it has ended, how, and whom to tell.
class RequestBase : public QueueHook {
 public:
  RequestBase(const RequestBase&) = delete;
  RequestBase& operator=(const RequestBase&) = delete;

  [[nodiscard]] bool complete() const noexcept { return complete_; }
  void mark_complete() noexcept { complete_ = true; }

  /// Set once the request has failed, which may be some time before it is complete.
  std::optional<Error> error;
  /// Set when no handle refers to the request any more, so that the engine releases it.
  Completion completion;
  /// The user's, until it has returned.
  Callback* callback = nullptr;
  bool error_seen = false;  ///< by a callback

 protected:
  RequestBase() noexcept {}  // NOLINT(modernize-use-equals-default): a default would zero `error`'s storage
  ~RequestBase() = default;

 private:
  bool complete_ = false;
};

}  // namespace hnbc::detail
