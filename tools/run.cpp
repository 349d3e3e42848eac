#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "tools/commands.hpp"
#include "tools/drop_in.hpp"

namespace hnbc::tools {
namespace {

/// Behind what is there already, since a profiler has to come first.
void append(const char* variable, const std::string& item) {
  const char* before = std::getenv(variable);
  setenv(variable, (before == nullptr || *before == '\0' ? item : std::string{before} + ':' + item).c_str(),
         1);
}

void preload(const std::filesystem::path& library) {
  if (library.native().find(':') != std::string::npos)
    throw std::runtime_error{"the loader cannot preload a path with a colon in it: " + library.native()};
  if (library.native().find(' ') == std::string::npos) return append("LD_PRELOAD", library);
  // Spaces separate the items of LD_PRELOAD, but not those of the search path.
  append("LD_LIBRARY_PATH", library.parent_path());
  append("LD_PRELOAD", library.filename());
}

}  // namespace

int run(std::vector<std::string> command) {
  preload(find_drop_in());
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());

  const int reason = errno;
  std::cerr << "hnbc: cannot run " << command.front() << ": " << std::strerror(reason) << '\n';
  // As a shell would.
  return reason == ENOENT ? 127 : 126;
}

}  // namespace hnbc::tools
