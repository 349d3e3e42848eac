#include "interpose/serve.hpp"

#include "engine/collectives/description.hpp"
#include "engine/errors.hpp"
#include "interpose/async_task.hpp"
#include "interpose/progress.hpp"
#include "interpose/service.hpp"
#include "operands/datatype.hpp"
#include "operands/kernels.hpp"
#include "operands/mpi_op.hpp"

namespace hnbc::interpose {
namespace {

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
Served serve(Service& service, Call& call, Action action) {
  bool served = true;
  const int code = reporting_to(service, call.comm, [&] {
    served = !service.settings.disabled[index(call.collective)] &&
             service.if_covered(call.comm,
                                [&](detail::Communicator& communicator) { fit_counts(call, communicator); });
    if (!served) return hand_over(service, call);
    if (description_of(call.collective).reduces) choose_form_of_op(service, call);
    action();
  });
  return served ? Served{code} : Served::no;
}

Served serve_with_ticket(Service& service, Call& call, Ticket::Use use, MPI_Request* request) {
  return serve(service, call, [&] {
    if (request == nullptr) detail::refuse(Fault::argument, "request", " is null");
    *request = service.tickets.issue(call, use).handle;
    if (use == Ticket::Use::once) poll_inside_library();
  });
}

}  // namespace

[[gnu::flatten]] Served serve_blocking(Call&& call) {
  Service* service = Service::running();
  if (service == nullptr) return Served::no;
  call.overlap = detail::Overlap::copy_input;
  call.form = detail::Form::blocking;
  const Served served = serve(*service, call, [&] { Request{call}.wait(); });
  if (served == Served::no) await_members(call.comm);
  return served;
}

[[gnu::flatten]] Served serve_nonblocking(Call&& call, MPI_Request* request, const void* return_address) {
  Service* service = Service::running();
  if (service == nullptr || !service->callers.is_program(return_address)) return Served::no;
  call.overlap = detail::Overlap::copy_input;
  return serve_with_ticket(*service, call, Ticket::Use::once, request);
}

Served serve_persistent(Call&& call, MPI_Request* request) {
  Service* service = Service::running();
  return service == nullptr ? Served::no
                            : serve_with_ticket(*service, call, Ticket::Use::persistent, request);
}

}  // namespace hnbc::interpose
