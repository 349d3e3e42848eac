#include "tools/graphviz.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace hnbc::tools {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

/// Unlike a pipe, it never makes either side wait for the other.
File nameless_file(const std::string& contents) {
  File file{std::tmpfile()};
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot write a temporary file for Graphviz"};
  return file;
}

std::string contents_of(std::FILE* file) {
  std::rewind(file);
  std::string contents;
  for (int byte = 0; (byte = std::getc(file)) != EOF;) contents += static_cast<char>(byte);
  return contents;
}

}  // namespace

std::string render(const std::string& graph, const std::string& format) {
  const File input = nameless_file(graph);
  const File output = nameless_file("");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  std::string program = "dot";
  std::string option = "-T" + format;
  char* const arguments[] = {program.data(), option.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error{
        error, std::generic_category(),
        "only DOT can be written without Graphviz (Debian's package graphviz), whose dot cannot be run"};
  }

  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error{"Graphviz's dot failed to write " + format};
  return contents_of(output.get());
}

}  // namespace hnbc::tools
