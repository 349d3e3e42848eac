#include <cstdio>
#include <memory>

#include "engine/collectives/operation.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

using detail::refuse;

/// What a persistent request keeps between starts. Its requests borrow the operation's holdings.
struct detail::Prepared {
  Prepared(Core& core, Communicator& on, const Call& call)
      : communicator{&on},
        operation{core, on, call},
        program{operation.program},
        starts{open_channel(core, on)} {}
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() { communicator->serials.close(starts); }

  /// Starts may come in any order, so the handshake cannot be left to the first of them.
  static Serials::Starts& open_channel(Core& core, Communicator& on) {
    core.communicators.introduce(on);
    return on.serials.open_channel();
  }

  boost::intrusive_ptr<Communicator> communicator;
  Operation operation;
  ProgramPtr program;
  Serials::Starts& starts;
};

PersistentRequest::PersistentRequest(const detail::Call& call) {
  with_engine_for(call, [&](detail::Core& core, detail::Communicator& communicator) {
    prepared_ = new detail::Prepared{core, communicator, call};
    core_ = &core;
    ++core.references;
  });
}

PersistentRequest& PersistentRequest::operator=(PersistentRequest&& other) noexcept {
  if (this == &other) return *this;
  discard();
  prepared_ = std::exchange(other.prepared_, nullptr);
  RequestHandle::operator=(std::move(other));
  return *this;
}

PersistentRequest::~PersistentRequest() { discard(); }

void PersistentRequest::discard() noexcept {
  reset();
  if (prepared_ == nullptr) return;
  try {
    const detail::Core::Locked locked{*core_};
    delete std::exchange(prepared_, nullptr);
    --core_->references;
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

[[gnu::flatten]] void PersistentRequest::start() {
  if (prepared_ == nullptr)
    refuse(Fault::request, "start()", " on a PersistentRequest that holds no collective");
  if (active_)
    refuse(Fault::request, "start()", " on a request that is still active; test or wait for it first");
  const detail::Core::Locked locked{*core_};
  if (core_->closed()) refuse(Fault::no_engine, "start()", " on a request whose engine is gone");
  try {
    request_ = &launch(*core_, *prepared_->communicator, prepared_->starts, *prepared_->program,
                       prepared_->operation.operands, detail::Holdings{core_->pool});
  } catch (const std::bad_alloc&) {
    throw detail::current_error();
  }
  active_ = true;
}

}  // namespace hnbc
