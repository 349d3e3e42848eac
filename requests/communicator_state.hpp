#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "requests/name.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

/// What a request retains of its communicator, which the user may free meanwhile. The engine derives the
/// rest.
struct CommunicatorState : boost::intrusive_ref_counter<CommunicatorState, boost::thread_unsafe_counter> {
  CommunicatorState(ContextId id, Rank own, std::uint32_t first_size = 0) noexcept
      : context{id}, self{own}, first_group{first_size} {}
  virtual ~CommunicatorState() = default;

  const ContextId context;
  const Rank self;
  /// On an intercommunicator hnbc numbers both groups in one row, and this is the size of the first. Else 0.
  const std::uint32_t first_group;

  /// A rank's number in its own group, as the user knows it.
  [[nodiscard]] std::uint32_t position_of(Rank rank) const {
    const auto number = static_cast<std::uint32_t>(rank);
    return number < first_group ? number : number - first_group;
  }
};

using CommunicatorPtr = boost::intrusive_ptr<CommunicatorState>;

}  // namespace hnbc::detail
