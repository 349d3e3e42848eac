#include "hnbc/engine.hpp"

#include <cstdio>

#include "engine/errors.hpp"
#include "engine/registry.hpp"

namespace hnbc {

Engine::Engine(MPI_Comm comm, const EngineOptions& options) try
    : core_{&detail::Registry::instance().open(comm, options)} {
} catch (...) {
  throw detail::current_error();
}

Engine::~Engine() {
  if (core_ == nullptr || core_->disowned()) return;
  try {
    detail::Registry::instance().close(*core_);
    const detail::Core::Locked locked{*core_};
    --core_->references;
  } catch (...) {
    std::fprintf(stderr, "%s\n", detail::current_error().what());
  }
}

Engine::Polled Engine::poll() { return core_ == nullptr ? Polled{} : core_->try_poll_and_call_back(); }

}  // namespace hnbc
