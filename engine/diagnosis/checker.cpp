#include "engine/diagnosis/checker.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "engine/device/devices.hpp"
#include "engine/diagnosis/declaration.hpp"
#include "engine/diagnosis/mismatch.hpp"
#include "engine/diagnosis/words.hpp"
#include "engine/errors.hpp"
#include "engine/progress/task_runner.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {
namespace {

Error changed_input(const ScheduledRequest& request, std::size_t position, std::byte was, std::byte is) {
  std::array<char, 80> change{};
  std::snprintf(change.data(), change.size(), "byte %zu of its data was 0x%02x at the start, and is 0x%02x",
                position, static_cast<unsigned>(was), static_cast<unsigned>(is));
  const Communicator& communicator = communicator_of(request);
  return {Fault::buffer, rank_words(communicator.self, communicator) + " changed the send buffer of " +
                             request_words(request) + ", while it was in flight: " + change.data()};
}

/// Throws Error at the first byte that differs from its copy.
void compare_with_copy(Devices& devices, const ScheduledRequest& request, const std::byte* copy) {
  std::array<std::byte, 4096> piece;  // NOLINT: filled as far as it is read
  std::size_t position = 0;
  for (const Declarations::Run& run : request.program->declarations->input()) {
    for (std::size_t done = 0; done < run.bytes; done += piece.size()) {
      const std::size_t bytes = std::min(piece.size(), run.bytes - done);
      devices.read_now(request.place({Base::input, run.place}, done), piece.data(), bytes);
      const std::byte* const before = copy + position;
      if (std::memcmp(before, piece.data(), bytes) != 0) {
        const auto [was, is] = std::mismatch(before, before + bytes, piece.begin());
        throw changed_input(request, static_cast<std::size_t>(was - copy), *was, *is);
      }
      position += bytes;
    }
  }
}

}  // namespace

void Checker::prepare(Observation& observation, Devices& devices) {
  ScheduledRequest& request = observation.request;
  const Communicator& communicator = communicator_of(request);
  observation.unheard = communicator.size() - 1;
  observation.heard = request.holdings().make_array<bool>(communicator.size()).data();
  observation.heard[index(communicator.self)] = true;

  // A blocking call leaves its caller no time to change anything.
  if (observation.form == Form::blocking) return;
  const std::vector<Declarations::Run>& input = request.program->declarations->input();
  std::size_t bytes = 0;
  for (const Declarations::Run& run : input) bytes += run.bytes;
  if (bytes == 0) return;
  std::byte* copy = request.holdings().allocate(bytes);
  observation.input = copy;
  observation.devices = &devices;
  for (const Declarations::Run& run : input) {
    if (run.bytes != 0) devices.read_now(request.place({Base::input, run.place}, 0), copy, run.bytes);
    copy += run.bytes;
  }
}

void Checker::begin(Observation& observation) noexcept {
  ++observation.request.unfinished;
  untold.push_back(observation);
}

bool Checker::tell(Observation& observation) {
  ScheduledRequest& request = observation.request;
  const Communicator& communicator = communicator_of(request);
  if (!communicator.ready()) return false;
  if (communicator.broken) throw Error{*communicator.broken};
  const std::uint32_t before = observation.told;
  for (; observation.told + 1 < communicator.size(); ++observation.told) {
    // Each begins with the next rank, so that they do not all crowd the first.
    const auto rank =
        static_cast<Rank>((index(communicator.self) + 1 + observation.told) % communicator.size());
    Link& link = network_.link(communicator.peer(rank));
    if (!link.room_for_control()) return observation.told != before;
    const Declaration declaration = request.program->declarations->to(rank, observation.form);
    Payload payload{request.name.serial, Place::at(&declaration), sizeof declaration, &request};
    Label label = label_for(request, Kind::declaration, {rank, Ordinal{}});
    label.size = with_root(request.program->size, request.program->root);
    link.send(label, payload);
  }
  observation.untold.unlink();
  release_if_done(observation);
  return true;
}

void Checker::hear(Observation& observation, const Fragment& declaration) {
  const ScheduledRequest& request = observation.request;
  const Label& label = declaration.envelope->label;
  const Rank teller = label.sender;
  request.program->declarations->compare(request, observation.form, teller,
                                         load<Declaration>(declaration.data));
  // Equal arguments still give different algorithms if only some ranks ask for a reproducible result.
  const Program& program = *request.program;
  if (!communicator_of(request).is_inter() && label.signature.algorithm != program.signature.algorithm &&
      description_of(algorithm_numbered(program.signature.algorithm).collective).agreed != Agreed::mean_block)
    throw mismatch_error(request, label, program.size);
  observation.heard[index(teller)] = true;
  --observation.unheard;
  release_if_done(observation);
}

void Checker::release_if_done(Observation& observation) noexcept {
  if (observation.unheard == 0 && !observation.untold.is_linked()) release(observation);
}

void Checker::release(Observation& observation) noexcept {
  if (std::exchange(observation.heard, nullptr) == nullptr) return;
  observation.untold.unlink();
  --observation.request.unfinished;
}

std::vector<Rank> Checker::unheard(const Observation& observation) {
  std::vector<Rank> ranks;
  const std::uint32_t size = observation.heard == nullptr ? 0 : communicator_of(observation.request).size();
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    if (!observation.heard[rank]) ranks.push_back(static_cast<Rank>(rank));
  }
  return ranks;
}

void Checker::compare_input(Observation& observation) noexcept {
  const std::byte* const copy = std::exchange(observation.input, nullptr);
  if (copy == nullptr || observation.request.error) return;
  try {
    compare_with_copy(*observation.devices, observation.request, copy);
  } catch (...) {
    observation.request.error = current_error();
  }
}

}  // namespace hnbc::detail
