#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

#include "requests/name.hpp"
#include "schedules/region.hpp"

namespace hnbc::detail {

/// What a request retains of its communicator, which the user may free meanwhile. The engine derives the
/// rest.
struct CommunicatorState : boost::intrusive_ref_counter<CommunicatorState, boost::thread_unsafe_counter> {
  CommunicatorState(ContextId id, Rank own) noexcept : context{id}, self{own} {}
  virtual ~CommunicatorState() = default;

  const ContextId context;
  const Rank self;
};

using CommunicatorPtr = boost::intrusive_ptr<CommunicatorState>;

}  // namespace hnbc::detail
