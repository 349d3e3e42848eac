#include "interpose/serve.hpp"

#include "engine/collectives/description.hpp"
#include "engine/errors.hpp"
#include "interpose/progress.hpp"
#include "interpose/service.hpp"
#include "operands/datatype.hpp"
#include "operands/kernels.hpp"
#include "operands/mpi_op.hpp"

namespace hnbc::interpose {
namespace {

using detail::Call;
using detail::Op;

/// Libraries define the predefined ops on more types than MPI does. Those they apply themselves.
void choose_form_of_op(Service& service, Call& call) {
  const std::optional<detail::Predefined> predefined = detail::predefined_op(call.op.handle);
  call.op.form = predefined ? Op::Form::predefined : Op::Form::borrowed;
  if (!predefined || call.root == MPI_PROC_NULL) return;
  call.op.predefined = *predefined;
  const detail::Element element = detail::layout_of(call.send.type, service.core->quiet_comm()).element();
  if (find_kernel(*predefined, element) == nullptr &&
      service.own.library_defines(call.op.handle, call.send.type)) [[unlikely]]
    call.op.form = Op::Form::by_mpi;
}

[[gnu::noinline]] void hand_over(Service& service, const Call& call) {
  if (!service.settings.report || call.comm == MPI_COMM_NULL) return;
  const bool disabled = service.settings.disabled[index(call.collective)];
  service.handed_over.count(call.collective, disabled             ? Reason::disabled
                                             : service.gpu_memory ? Reason::gpu_memory
                                                                  : Reason::other_job);
}

template <class Action>
Served serve(Service& service, MpiCall& made, Action action) {
  bool served = true;
  const int code = reporting_to(service, made.call.comm, [&] {
    served = !service.settings.disabled[index(made.call.collective)] &&
             service.if_covered(made.call.comm,
                                [&](detail::Communicator& communicator) { made.fit_to(communicator); });
    if (!served) return hand_over(service, made.call);
    if (description_of(made.call.collective).reduces) choose_form_of_op(service, made.call);
    action();
  });
  return served ? Served{code} : std::nullopt;
}

Served serve_with_ticket(Service& service, MpiCall& made, Ticket::Use use, MPI_Request* request) {
  return serve(service, made, [&] {
    if (request == nullptr) detail::refuse(Fault::argument, "request", " is null");
    *request = service.tickets->issue(made.call, use).handle;
  });
}

}  // namespace

[[gnu::flatten]] Served serve_blocking(MpiCall&& made) {
  Service* service = Service::running();
  if (service == nullptr) return std::nullopt;
  made.call.overlap = detail::Overlap::copy_input;
  const Served served = serve(*service, made, [&] { Request{made.call}.wait(); });
  if (!served) await_members(made.call.comm);
  return served;
}

[[gnu::flatten]] Served serve_nonblocking(MpiCall&& made, MPI_Request* request, const void* return_address) {
  Service* service = Service::running();
  if (service == nullptr || !service->callers.is_program(return_address)) return std::nullopt;
  made.call.overlap = detail::Overlap::copy_input;
  return serve_with_ticket(*service, made, Ticket::Use::once, request);
}

Served serve_persistent(MpiCall&& made, MPI_Request* request) {
  Service* service = Service::running();
  return service == nullptr ? std::nullopt
                            : serve_with_ticket(*service, made, Ticket::Use::persistent, request);
}

}  // namespace hnbc::interpose
