#pragma once

#include <string>
#include <string_view>

namespace hnbc::detail {

/// A JSON array, one item to a line, to which all processes and engines of a run append. It is whole after
/// each append. A lock on its first byte orders the writers.
///
/// Each process also shares a lock on the second byte until it exits. Whoever finds that free knows that what
/// the file holds is from an earlier run.
class TraceFile {
 public:
  /// `heading` becomes the first item unless this run has written one. Throws Error{Fault::setting}.
  TraceFile(std::string path, std::string_view heading);

  /// The first item.
  [[nodiscard]] std::string heading() const;
  /// Each of the items follows a comma and a line end. Throws Error, and then the file is as it was.
  void append(std::string items);

 private:
  class Descriptor {
   public:
    explicit Descriptor(int number) : number_{number} {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    operator int() const { return number_; }  // NOLINT: converts

   private:
    int number_;
  };
  class Turn;

  void require(bool success) const;
  [[nodiscard]] bool write_at(std::size_t position, std::string_view text) const;
  void keep_until_exit() const;

  std::string path_;
  Descriptor file_;
};

}  // namespace hnbc::detail
