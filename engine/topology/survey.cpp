#include "engine/topology/survey.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "engine/library/together.hpp"
#include "engine/topology/host.hpp"
#include "engine/topology/machine.hpp"

namespace hnbc::detail {
namespace {

/// What a process tells the others of its host.
struct Resident {
  PeerId peer;
  Placement placement;
  ArenaAddress arena;
};

/// What a process tells all others.
struct Finding {
  PeerId leader;
  int refusal;
  Cores cores;
  std::array<std::uint32_t, Placement::levels> homes;
};

OwnedComm split_by_host(MPI_Comm comm) {
  const HostId host = this_host();
  const std::vector<HostId> hosts = gather_all(comm, &host);
  return OwnedComm::split(comm, static_cast<std::size_t>(std::ranges::find(hosts, host) - hosts.begin()));
}

Cores cores_of(const std::vector<Resident>& residents) {
  Processors all;
  for (const Resident& resident : residents) all |= resident.placement.processors;
  return residents.size() > all.count() ? Cores::shared : Cores::own;
}

std::size_t cache_share_of(const Placement& own, const std::vector<Resident>& residents) {
  if (own.cache_bytes == 0) return SIZE_MAX;
  const auto sharers = std::ranges::count_if(residents, [&](const Resident& resident) {
    return resident.placement.last_level_cache == own.last_level_cache;
  });
  // A small share counts as more: below a MiB, streaming would only move the reader's misses to memory.
  return std::max<std::size_t>(own.cache_bytes / static_cast<std::size_t>(sharers), 1 << 20);
}

ThreadPlace thread_place_of(std::size_t own, const std::vector<Resident>& residents) {
  std::vector<Processors> ranks(residents.size());
  std::ranges::transform(residents, ranks.begin(),
                         [](const Resident& resident) { return resident.placement.processors; });
  return Machine{Machine::Detail::cores}.place_thread(ranks, own);
}

/// Puts each of `count` processes with the first group whose members it can all reach both ways, and
/// gives each one's first member. `opened[a * count + b]` says whether a has mapped the arena of b.
std::vector<std::size_t> group_by_reach(const std::vector<char>& opened, std::size_t count) {
  std::vector<std::size_t> first(count);
  for (std::size_t newcomer = 0; newcomer < count; ++newcomer) {
    std::vector<bool> barred(newcomer + 1);
    for (std::size_t other = 0; other < newcomer; ++other) {
      if (opened[newcomer * count + other] == 0 || opened[other * count + newcomer] == 0)
        barred[first[other]] = true;
      if (first[other] != other) barred[other] = true;
    }
    first[newcomer] =
        static_cast<std::size_t>(std::find(barred.begin(), barred.end(), false) - barred.begin());
  }
  return first;
}

template <class Make>
Arena attempt(Make make, int& refusal) {
  try {
    return make();
  } catch (const std::system_error& error) {
    refusal = error.code().value();
    return {};
  }
}

}  // namespace

Survey survey(MPI_Comm comm, const Settings& settings) {
  const OwnedComm host = split_by_host(comm);
  const std::size_t count = size_of(host.get());
  const std::size_t me = rank_in(host.get());
  const ArenaMap map{count, settings.chunk_bytes};
  const auto label = [&](const Resident& resident) {
    return settings.nodes.empty() ? 0 : settings.nodes[index(resident.peer) % settings.nodes.size()];
  };

  int refusal = 0;
  Arena own = count == 1 ? Arena{} : attempt([&] { return Arena::create(map.size()); }, refusal);
  const Machine& machine = Machine::shared();
  const Resident self{static_cast<PeerId>(rank_in(comm)), machine.placement_on(machine.binding()),
                      own.address()};
  // Before any reader can touch a page. A refusal costs only speed.
  if (own) machine.keep_near(self.placement.processors, {own.data(), map.size()});
  const std::vector<Resident> residents = gather_in(host.get(), comm, &self);

  std::vector<Arena> arenas(count);
  std::vector<char> opened(count);
  for (std::size_t other = 0; other < count; ++other) {
    const Resident& resident = residents[other];
    if (other == me || !own || resident.arena.descriptor < 0 || label(resident) != label(self)) continue;
    arenas[other] = attempt([&] { return Arena::open(resident.arena, map.size()); }, refusal);
    opened[other] = arenas[other] ? 1 : 0;
  }
  const std::vector<std::size_t> first =
      group_by_reach(gather_in(host.get(), comm, opened.data(), count), count);
  own.seal();

  Survey result;
  result.cache_share = cache_share_of(self.placement, residents);
  if (settings.progress_thread) result.thread_place = thread_place_of(me, residents);
  const Finding mine{residents[first[me]].peer, refusal, cores_of(residents), self.placement.homes};
  result.topology.inner_levels.resize(Placement::levels);
  for (const Finding& finding : gather_all(comm, &mine)) {
    result.topology.leaders.push_back(finding.leader);
    for (std::size_t level = 0; level < Placement::levels; ++level)
      result.topology.inner_levels[level].push_back(finding.homes[level]);
    if (finding.cores == Cores::shared) result.topology.cores = Cores::shared;
    if (result.topology.refusal == 0) result.topology.refusal = finding.refusal;
  }

  std::vector<Neighbour> neighbours;
  for (std::size_t other = 0; other < count; ++other) {
    if (other == me || first[other] != first[me]) continue;
    neighbours.push_back({residents[other].peer, static_cast<Slot>(other), std::move(arenas[other]),
                          self.placement.shares_cache_with(residents[other].placement)
                              ? ChunkWriter::Reader::shares_cache
                              : ChunkWriter::Reader::far});
  }
  if (!neighbours.empty()) {
    result.shared_memory = std::make_unique<SharedMemory>(map, static_cast<Slot>(me), std::move(own),
                                                          std::move(neighbours), mine.cores);
  }
  return result;
}

}  // namespace hnbc::detail
