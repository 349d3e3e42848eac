#include "engine/topology/host.hpp"

#include <sys/utsname.h>

#include <fstream>
#include <string>

namespace hnbc::detail {

HostId this_host() {
  utsname system{};
  uname(&system);
  std::string boot;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot;
  return static_cast<HostId>(std::hash<std::string>{}(std::string{system.nodename} + ' ' + boot));
}

}  // namespace hnbc::detail
