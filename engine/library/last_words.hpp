#pragma once

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hnbc::detail {

/// Follows a message after which the job may abort. MPICH's launcher drops what it has yet to read by then,
/// so this gives it up to half a second to empty the pipe.
inline void let_stderr_be_read() noexcept {
  struct stat status {};
  if (fstat(STDERR_FILENO, &status) != 0 || !S_ISFIFO(status.st_mode)) return;
  int unread = 0;
  for (int naps = 0; naps < 500 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread != 0; ++naps)
    usleep(1000);
}

}  // namespace hnbc::detail
