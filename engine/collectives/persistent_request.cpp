#include <cstdio>
#include <memory>

#include "engine/collectives/buffers.hpp"
#include "engine/collectives/operation.hpp"
#include "hnbc/request.hpp"

namespace hnbc {

using detail::refuse;

/// What a persistent request keeps between starts. Its requests borrow the operation's holdings.
struct detail::Prepared {
  Prepared(Core& core, Communicator& on, const Call& call)
      : communicator{&on},
        operation{core, on, call},
        cached{*operation.cached},
        stream{call.options.stream},
        starts{open_channel(core, on, call.options.key)} {}
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() { communicator->serials.close(starts); }

  /// Starts may come in any order, so the handshake cannot be left to the first of them.
  static Serials::Starts& open_channel(Core& core, Communicator& on, Key key) {
    Serials::Starts* const keyed = key ? &on.serials.of(key) : nullptr;
    core.communicators.introduce(on, core.pool, core.network);
    return keyed != nullptr ? *keyed : on.serials.open_channel();
  }

  boost::intrusive_ptr<Communicator> communicator;
  Operation operation;
  CachedProgram cached;
  Stream stream;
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
  if (prepared_ == nullptr || core_->disowned()) return;
  try {
    const detail::Core::Locked locked{*core_};
    delete std::exchange(prepared_, nullptr);
    --core_->references;
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

template <class Locate>
void PersistentRequest::start_with(Locate operands_for) {
  if (prepared_ == nullptr)
    refuse(Fault::request, "start()", " on a PersistentRequest that holds no collective");
  if (active_)
    refuse(Fault::request, "start()", " on a request that is still active; test or wait for it first");
  const detail::Core::Locked locked{*core_};
  if (core_->closed()) refuse(Fault::no_engine, "start()", " on a request whose engine is gone");
  try {
    detail::Holdings holdings{core_->pool};
    const detail::Operands& operands = operands_for(holdings);
    request_ = &launch(*core_, *prepared_->communicator, prepared_->starts, *prepared_->cached.program,
                       operands, std::move(holdings), detail::Form::persistent, prepared_->stream);
  } catch (const std::bad_alloc&) {
    throw detail::current_error();
  }
  active_ = true;
}

[[gnu::flatten]] void PersistentRequest::start() {
  start_with([this](detail::Holdings& /*holdings*/) -> const detail::Operands& {
    return prepared_->operation.operands;
  });
}

void PersistentRequest::start_on(const detail::Memory& send, const detail::Memory& receive) {
  start_with([&](detail::Holdings& holdings) {
    const auto check = [this](const detail::Memory& given, const detail::BufferShape& made,
                              const char* name) {
      if (made.type == nullptr) return;
      const detail::BufferShape shape = shape_of(given, name, core_->quiet_comm());
      const bool unbounded = made.count == detail::unknown_count;
      if (shape != made && !unbounded)
        refuse(Fault::buffer, name, " differs in type or count from the one that the request was made with");
    };
    const detail::Shape& made = prepared_->cached.shape;
    check(send, made.send, detail::send_name);
    check(receive, made.receive, detail::receive_name);
    if (made.in_place && (made.send.type == nullptr ? send : receive).address != MPI_IN_PLACE) {
      refuse(Fault::buffer, "start()", " needs hnbc::in_place where the request was made with it");
    }
    detail::Operands operands = prepared_->operation.operands;
    locate(prepared_->cached, send, receive, operands);
    keep_owned(send, receive, holdings);
    return operands;
  });
}

}  // namespace hnbc
