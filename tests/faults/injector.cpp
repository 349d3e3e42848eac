#include "injector.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <thread>
#include <vector>

#include "interception.hpp"
#include "support/heap.hpp"

namespace hnbc::test {
namespace {

Injection planned{};
bool victim_exposed = false;
bool relieved = false;
std::size_t seen = 0;
std::string_view what_failed;

bool strikes(std::string_view what) {
  if (!in_job() || current_rank() != planned.victim || !victim_exposed) return false;
  if (seen++ == planned.allowed) return what_failed = what, true;
  return planned.trouble == Trouble::shortage && !what_failed.empty() && !relieved;
}

bool is_among(std::string_view call, std::initializer_list<std::string_view> calls) {
  return std::ranges::count(calls, call) != 0;
}

fake::Fate fate_of_call(std::string_view call) {
  if (!strikes(call)) return fake::Fate::succeeds;
  // Were one rank to leave these out, the others would be stuck inside MPI.
  if (is_among(call,
               {"MPI_Allgather", "MPI_Allreduce", "MPI_Bcast", "MPI_Comm_split", "MPI_Intercomm_merge"}))
    return fake::Fate::fails_on_all;
  // Nobody could do anything about a handle that MPI will not take back, or a request that it will not end.
  if (call.find("_free") != std::string_view::npos ||
      is_among(call, {"MPI_Comm_delete_attr", "MPI_Grequest_complete", "MPI_Initialized", "MPI_Finalized"}))
    return fake::Fate::complains;
  return fake::Fate::refused;
}

fake::Fate fate_of_operation(std::string_view call) {
  const bool starts_one =
      is_among(call, {"MPI_Isend", "MPI_Irecv", "MPI_Imrecv", "MPI_Iallgather", "MPI_Ireduce_scatter_block"});
  return starts_one && strikes(call) ? fake::Fate::fails_later : fake::Fate::succeeds;
}

struct SystemCall {
  long number;
  std::string_view name;
  int error;
};

/// The names of some, and how they fail in practice.
SystemCall system_call(long number) {
  static constexpr std::array<SystemCall, 9> known{{{SYS_memfd_create, "memfd_create", EMFILE},
                                                    {SYS_ftruncate, "ftruncate", ENOSPC},
                                                    {SYS_mmap, "mmap", ENOMEM},
                                                    {SYS_openat, "openat", EACCES},
                                                    {SYS_read, "read", EIO},
                                                    {SYS_pread64, "pread", EIO},
                                                    {SYS_mbind, "mbind", EPERM},
                                                    {SYS_process_vm_readv, "process_vm_readv", EPERM},
                                                    {SYS_process_vm_writev, "process_vm_writev", EFAULT}}};
  const auto* found = std::ranges::find(known, number, &SystemCall::number);
  return found != known.end() ? *found : SystemCall{number, "another system call", EPERM};
}

/// The thread that asks is asleep in the kernel meanwhile, so this one may look at its variables.
void supervise(int listener) {
  for (;;) {
    seccomp_notif asked{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &asked) != 0) continue;
    const SystemCall call = system_call(asked.data.nr);
    // Private memory is the heap's, whose failures are Trouble::allocation.
    const bool is_for_heap = call.number == SYS_mmap && (asked.data.args[3] & MAP_ANONYMOUS) != 0;
    const bool asks_of_open_file = call.number == SYS_newfstatat && (asked.data.args[3] & AT_EMPTY_PATH) != 0;
    seccomp_notif_resp answer{asked.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (!is_for_heap && !asks_of_open_file && current_code() == Code::hnbc && strikes(call.name))
      answer = {asked.id, 0, -call.error, 0};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

/// Has the kernel ask a second thread before each system call of this one.
bool supervise_system_calls() {
  std::vector<sock_filter> rules{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  // These cannot fail, or are made by the fibers, the heap and the sanitizers.
  for (const unsigned spared : {
         SYS_close, SYS_fcntl, SYS_fstat, SYS_munmap, SYS_getpid, SYS_futex, SYS_rt_sigprocmask, SYS_brk,
             SYS_madvise, SYS_sigaltstack, SYS_pipe2, SYS_write, SYS_exit_group,
#if defined(SYS_pipe)
             SYS_pipe
#endif
       }) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, spared, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF));
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};

  // The thread comes first, or it would be under the filter too. Until it listens, this one can make no
  // system call but those spared, not even a sanitizer's, and may hold a lock that a starting thread needs.
  // The waits of C++ would not do, as they call sched_yield(), which here belongs to the fibers.
  static sem_t started;
  static sem_t filtered;
  static int listener = -1;
  for (sem_t* semaphore : {&started, &filtered}) sem_init(semaphore, 0, 0);
  std::thread{[] {
    sem_post(&started);
    sem_wait(&filtered);
    if (listener >= 0) supervise(listener);
  }}.detach();
  sem_wait(&started);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  listener = static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter));
  sem_post(&filtered);
  return listener >= 0;
}

}  // namespace

bool prepare_for(Trouble trouble) {
  switch (trouble) {
    case Trouble::allocation:
    case Trouble::shortage:
      fail_new_if([] { return current_code() == Code::hnbc && strikes("operator new"); });
      break;
    case Trouble::system_call:
      return supervise_system_calls();
    case Trouble::mpi_call:
      fake::fate_of = fate_of_call;
      break;
    case Trouble::mpi_loss:
      fake::fate_of = fate_of_operation;
      break;
  }
  return true;
}

void plan(const Injection& injection) {
  planned = injection;
  victim_exposed = relieved = false;
  seen = 0;
  what_failed = {};
}

void expose(bool exposed) {
  if (current_rank() == planned.victim) victim_exposed = exposed;
}

void relieve() { relieved |= current_rank() == planned.victim && !what_failed.empty(); }

std::string_view struck() { return what_failed; }

}  // namespace hnbc::test
