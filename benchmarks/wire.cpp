// A wire with a delay, for scripts/hosts. It needs only TAP devices, where netem needs a kernel module.
//
//   hnbc_wire MICROSECONDS FROM TO [FROM TO]...
//
// It makes each pair of network interfaces, and then carries frames between them in the background. Those
// that leave FROM are delayed, and those that come back are not.

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <deque>
#include <string>
#include <system_error>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return result;
}

/// Like a veth, it passes TCP's segments of 64 KiB whole and without checksums.
int make_tap(const std::string& name) {
  const int tap = checked(open("/dev/net/tun", O_RDWR | O_NONBLOCK), "/dev/net/tun");
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR;
  checked(ioctl(tap, TUNSETIFF, &request), name);
  checked(ioctl(tap, TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4), name);
  return tap;
}

struct Frame {
  Clock::time_point due;
  int to;
  std::vector<char> bytes;
};

/// An interface that is down loses the frame, as a real one would.
void pass_on(int to, const char* bytes, std::size_t length) {
  [[maybe_unused]] const ssize_t written = write(to, bytes, length);
}

[[noreturn]] void carry(std::vector<pollfd> ends, std::chrono::microseconds delay) {
  std::deque<Frame> on_the_way;
  std::vector<char> bytes(1 << 17);
  for (;;) {
    for (; !on_the_way.empty() && on_the_way.front().due <= Clock::now(); on_the_way.pop_front())
      pass_on(on_the_way.front().to, on_the_way.front().bytes.data(), on_the_way.front().bytes.size());

    const std::chrono::nanoseconds rest =
        on_the_way.empty() ? std::chrono::hours{1} : std::max(on_the_way.front().due - Clock::now(), {});
    const timespec timeout{rest.count() / 1'000'000'000, rest.count() % 1'000'000'000};
    if (ppoll(ends.data(), ends.size(), &timeout, nullptr) <= 0) continue;
    for (std::size_t end = 0; end < ends.size(); ++end) {
      const ssize_t length = ends[end].revents == 0 ? 0 : read(ends[end].fd, bytes.data(), bytes.size());
      if (length <= 0) continue;
      if (end % 2 == 0) {
        on_the_way.push_back({Clock::now() + delay, ends[end + 1].fd, {bytes.data(), bytes.data() + length}});
      } else {
        pass_on(ends[end - 1].fd, bytes.data(), static_cast<std::size_t>(length));
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4 || argc % 2 != 0) throw std::invalid_argument{"give MICROSECONDS FROM TO [FROM TO]..."};
  const std::chrono::microseconds delay{std::stoul(argv[1])};
  std::vector<pollfd> ends;
  for (int name = 2; name < argc; ++name) ends.push_back({make_tap(argv[name]), POLLIN, 0});

  // A frame that is due must not wait for the time slice of a rank that spins.
  const sched_param priority{1};
  if (sched_setscheduler(0, SCHED_FIFO, &priority) != 0) std::perror("hnbc_wire: delays will be longer");
  prctl(PR_SET_TIMERSLACK, 1);
  checked(daemon(0, 0), "daemon");
  carry(std::move(ends), delay);
} catch (const std::exception& error) {
  std::fprintf(stderr, "hnbc_wire: %s\n", error.what());
  return 1;
}
