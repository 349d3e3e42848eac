#include "engine/transport/arena.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace hnbc::detail {
namespace {

/// The first page holds the nonce.
constexpr std::size_t arena_header = 4096;

[[noreturn]] void throw_errno(const std::string& what, int code = errno) {
  throw std::system_error{code, std::generic_category(), what};
}

}  // namespace

void Arena::resize(std::size_t bytes) const {
  // Beyond this limit ftruncate would not just fail, but raise SIGXFSZ.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < arena_header + bytes)
    throw_errno("ftruncate", EFBIG);
  if (ftruncate(descriptor_, static_cast<off_t>(arena_header + bytes)) != 0) throw_errno("ftruncate");
}

Arena Arena::create(std::size_t bytes) {
  Arena arena = create_empty(bytes, "hnbc");
  arena.resize(bytes);
  return arena;
}

Arena Arena::create_empty(std::size_t bytes, const char* name) {
  Arena arena;
  arena.descriptor_ = memfd_create(name, MFD_CLOEXEC);
  if (arena.descriptor_ < 0) throw_errno("memfd_create");
  arena.resize(0);
  arena.map(bytes);
  std::random_device random;
  arena.address_ = {getpid(), arena.descriptor_, std::uniform_int_distribution<std::uint64_t>{}(random)};
  std::memcpy(arena.mapping_, &arena.address_.nonce, sizeof(std::uint64_t));
  return arena;
}

Arena Arena::open(const ArenaAddress& address, std::size_t bytes) {
  const std::string path =
      "/proc/" + std::to_string(address.process) + "/fd/" + std::to_string(address.descriptor);
  // In another pid namespace that number is some other process, whose files must not even be opened.
  if (!std::filesystem::read_symlink(path).native().starts_with("/memfd:hnbc")) throw_errno(path, ESRCH);

  Arena arena;
  arena.address_ = address;
  arena.descriptor_ = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (arena.descriptor_ < 0) throw_errno(path);
  std::uint64_t nonce = 0;
  if (pread(arena.descriptor_, &nonce, sizeof nonce, 0) < 0) throw_errno(path);
  if (nonce != address.nonce) throw_errno(path, ESRCH);
  arena.map(bytes);
  arena.seal();
  return arena;
}

void Arena::map(std::size_t bytes) {
  void* mapping = mmap(nullptr, arena_header + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (mapping == MAP_FAILED) throw_errno("mmap");
  mapping_ = static_cast<std::byte*>(mapping);
  mapped_bytes_ = arena_header + bytes;
}

Arena::Arena(Arena&& other) noexcept { *this = std::move(other); }

Arena& Arena::operator=(Arena&& other) noexcept {
  std::swap(address_, other.address_);
  std::swap(descriptor_, other.descriptor_);
  std::swap(mapping_, other.mapping_);
  std::swap(mapped_bytes_, other.mapped_bytes_);
  return *this;
}

Arena::~Arena() {
  seal();
  if (mapping_ != nullptr) munmap(mapping_, mapped_bytes_);
}

std::byte* Arena::data() const { return mapping_ + arena_header; }

void Arena::seal() noexcept {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

}  // namespace hnbc::detail
