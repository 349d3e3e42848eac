#include "engine/diagnosis/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "engine/settings/typed_names.hpp"
#include "hnbc/error.hpp"

namespace hnbc::detail {
namespace {

constexpr std::string_view array_start = "[\n";
constexpr std::string_view array_end = "\n]\n";

enum class LockByte : off_t { writer, run };

/// These locks belong to the open file and not to the process, so two engines exclude each other too.
bool set_lock(int file, int command, short type, LockByte byte) {
  flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = static_cast<off_t>(byte);
  lock.l_len = 1;
  return TEMP_FAILURE_RETRY(fcntl(file, command, &lock)) == 0;
}

}  // namespace

class TraceFile::Turn {
 public:
  explicit Turn(const TraceFile& owner) : file_{owner.file_} {
    owner.require(set_lock(file_, F_OFD_SETLKW, F_WRLCK, LockByte::writer));
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { set_lock(file_, F_OFD_SETLK, F_UNLCK, LockByte::writer); }

 private:
  int file_;
};

TraceFile::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

TraceFile::TraceFile(std::string path, std::string_view heading)
    : path_{std::move(path)},
      file_{open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666)} {
  struct stat status {};
  require(file_ >= 0 && fstat(file_, &status) == 0);
  if (!S_ISREG(status.st_mode))
    throw Error{Fault::setting, "HNBC_TRACE is " + in_quotes(path_) + ", but must be a regular file"};
  const Turn turn{*this};
  if (set_lock(file_, F_OFD_SETLK, F_WRLCK, LockByte::run) || lseek(file_, 0, SEEK_END) == 0)
    require(ftruncate(file_, 0) == 0 &&
            write_at(0, std::string{array_start}.append(heading).append(array_end)));
  require(set_lock(file_, F_OFD_SETLK, F_RDLCK, LockByte::run));
  keep_until_exit();
}

/// A copy of the descriptor keeps the lock.
void TraceFile::keep_until_exit() const {
  static std::set<std::pair<dev_t, ino_t>> kept;
  struct stat status {};
  require(fstat(file_, &status) == 0);
  if (kept.emplace(status.st_dev, status.st_ino).second) require(fcntl(file_, F_DUPFD_CLOEXEC, 0) >= 0);
}

std::string TraceFile::heading() const {
  const Turn turn{*this};
  std::string text(1024, '\n');
  require(pread(file_, text.data(), text.size(), array_start.size()) >= 0);
  text.resize(std::min(text.size(), text.find('\n')));
  if (text.ends_with(',')) text.pop_back();
  return text;
}

void TraceFile::append(std::string items) {
  items.append(array_end);
  const Turn turn{*this};
  const off_t size = lseek(file_, 0, SEEK_END);
  require(size >= 0);
  const std::size_t end = std::max<std::size_t>(size, array_end.size()) - array_end.size();
  if (write_at(end, items)) return;
  const int cause = errno;
  if (ftruncate(file_, size) == 0) std::ignore = write_at(end, array_end);
  errno = cause;
  require(false);
}

bool TraceFile::write_at(std::size_t position, std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(pwrite(file_, text.data(), text.size(), static_cast<off_t>(position)));
    if (written <= 0) return false;
    position += static_cast<std::size_t>(written);
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

void TraceFile::require(bool success) const {
  if (success) return;
  const std::string cause = std::generic_category().message(errno);
  throw Error{Fault::setting, "HNBC_TRACE is " + in_quotes(path_) + ", which cannot be written: " + cause};
}

}  // namespace hnbc::detail
