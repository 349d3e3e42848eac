// The public Builder's collectives: which regions each takes, and how they must fit together.

#include <array>
#include <string>

#include "hnbc/builder.hpp"
#include "schedules/block_lengths.hpp"
#include "schedules/custom/built_in.hpp"

namespace hnbc {
namespace detail {
namespace {

/// One call of a collective within a schedule.
class InnerCall {
 public:
  InnerCall(Recorder& recorder, const Via& via)
      : recorder_{recorder}, via_{via}, members_{members_of(recorder, via)} {
    if (!members_.has_self()) throw Error{hnbc::Fault::argument, "this rank is not in the group"};
  }

  InnerCall(Recorder& recorder, const Via& via, int root) : InnerCall{recorder, via} {
    const std::optional<std::uint32_t> position =
        members_.position_of(recorder.rank_of(root, hnbc::Fault::root));
    if (!position)
      throw Error{hnbc::Fault::root, "the root, rank " + std::to_string(root) + ", is not in the group"};
    root_ = Rank{*position};
    is_at_root_ = *position == members_.self();
  }

  void bcast(const hnbc::Region& data) {
    const Stretch vector = recorder_.stretch_of(data);
    write(Collective::bcast, {{{vector}, {vector}}}, Placement::apart);
  }

  /// reduce, allreduce, scan or exscan.
  void fold(Collective collective, const hnbc::Region& input, const hnbc::Region& output) {
    recorder_.require_op();
    if (recorder_.premises.op == OpKind::average && is_scan(collective))
      throw Error{hnbc::Fault::op, "hnbc::average is not defined for a scan"};
    const Stretch from = recorder_.stretch_of(input);
    const Stretch into = is_at_root_ ? recorder_.stretch_of(output) : absent(from.count);
    write(collective, {{{from}, {into}}}, placement_of(from, from, into, "the output"));
  }

  void reduce_scatter(const hnbc::Region& whole, const hnbc::Region& part) {
    recorder_.require_op();
    const Stretch from = recorder_.stretch_of(whole);
    const Stretch into = recorder_.stretch_of(part);
    placement_of(from, own_part(from), into, "this rank's part");
    // MPI's way to do this in place is another. Here a member's own operand just is where its result goes.
    write(is_even(from) ? Collective::reduce_scatter_block : Collective::reduce_scatter,
          {{{from, members_.size()}, {into, 1}}}, Placement::apart);
  }

  void allgather(const hnbc::Region& part, const hnbc::Region& whole) {
    const Stretch into = recorder_.stretch_of(whole);
    collect(is_even(into) ? Collective::allgather : Collective::allgatherv, recorder_.stretch_of(part), into);
  }

  void gather(const hnbc::Region& part, const hnbc::Region& whole) {
    const Stretch from = recorder_.stretch_of(part);
    collect(Collective::gather, from, whole_of_root(whole, from));
  }

  void scatter(const hnbc::Region& whole, const hnbc::Region& part) {
    const Stretch into = recorder_.stretch_of(part);
    const Stretch from = whole_of_root(whole, into);
    write(Collective::scatter, {{{from, members_.size()}, {into, 1}}},
          placement_of(from, own_part(from), into, "this rank's part"));
  }

  void alltoall(const hnbc::Region& input, const hnbc::Region& output) {
    const Stretch from = evenly_cut(input);
    const Stretch into = recorder_.stretch_of(output);
    write(Collective::alltoall, {{{from, members_.size()}, {into, members_.size()}}},
          placement_of(from, from, into, "the output"));
  }

 private:
  enum class Placement : bool { apart, in_place };

  static Group members_of(const Recorder& recorder, const Via& via) {
    if (via.group) return {recorder.members_of(*via.group), recorder.premises.self};
    return {recorder.premises.situation.ranks, recorder.premises.self};
  }

  /// For a side that this rank lacks. Its lengths may shape scratch, but no step touches it.
  Stretch absent(std::size_t count) { return {recorder_.new_buffer(), 0, count}; }

  [[nodiscard]] bool is_even(const Stretch& whole) const { return whole.count % members_.size() == 0; }

  [[nodiscard]] Stretch own_part(const Stretch& whole) const {
    const BlockLengths parts{members_.size(), whole.count, 1};
    return {whole.buffer, whole.first + parts.between(0, members_.self()), parts.of({members_.self(), 1})};
  }

  [[nodiscard]] Stretch evenly_cut(const hnbc::Region& region) const {
    const Stretch whole = recorder_.stretch_of(region);
    if (is_even(whole)) return whole;
    throw Error{hnbc::Fault::count,
                text_of(whole) + " does not make " + std::to_string(members_.size()) + " equal parts"};
  }

  Stretch whole_of_root(const hnbc::Region& whole, const Stretch& part) {
    return is_at_root_ ? evenly_cut(whole) : absent(part.count * members_.size());
  }

  /// `other` must be as long as `match`, which lies in `whole`, and either be that or lie outside `whole`.
  static Placement placement_of(const Stretch& whole, const Stretch& match, const Stretch& other,
                                const char* role) {
    if (other.count != match.count) {
      throw Error{hnbc::Fault::count, text_of(other) + " has " + count_of_items(other.count) + ", but " +
                                          role + " must have " + std::to_string(match.count)};
    }
    if (other == match) return Placement::in_place;
    if (!other.overlaps(whole)) return Placement::apart;
    throw Error{hnbc::Fault::buffer, text_of(other) + " overlaps " + text_of(whole) +
                                         ", but in place it must be " + text_of(match)};
  }

  void collect(Collective collective, const Stretch& part, const Stretch& whole) {
    write(collective, {{{part, 1}, {whole, members_.size()}}},
          placement_of(whole, own_part(whole), part, "this rank's part"));
  }

  void write(Collective collective, const std::array<BuiltInCall::Cut, 2>& sides, Placement placement) {
    write_out({.collective = collective,
               .sides = sides,
               .in_place = placement == Placement::in_place,
               .members = members_,
               .root = root_,
               .via = via_},
              recorder_);
  }

  Recorder& recorder_;
  const Via& via_;
  Group members_;
  Rank root_{};             ///< as a position among the members
  bool is_at_root_ = true;  ///< or there is none
};

}  // namespace
}  // namespace detail

Region Builder::bcast(Region data, int root, const Via& via) {
  recorder_.step("bcast", [&] { detail::InnerCall{recorder_, via, root}.bcast(data); });
  return data;
}

Region Builder::reduce(Region input, Region output, int root, const Via& via) {
  recorder_.step("reduce", [&] {
    detail::InnerCall{recorder_, via, root}.fold(detail::Collective::reduce, input, output);
  });
  return output;
}

Region Builder::allreduce(Region input, Region output, const Via& via) {
  recorder_.step("allreduce", [&] {
    detail::InnerCall{recorder_, via}.fold(detail::Collective::allreduce, input, output);
  });
  return output;
}

Region Builder::scan(Region input, Region output, const Via& via) {
  recorder_.step("scan", [&] {
    detail::InnerCall{recorder_, via}.fold(detail::Collective::scan, input, output);
  });
  return output;
}

Region Builder::exscan(Region input, Region output, const Via& via) {
  recorder_.step("exscan", [&] {
    detail::InnerCall{recorder_, via}.fold(detail::Collective::exscan, input, output);
  });
  return output;
}

Region Builder::reduce_scatter(Region whole, Region part, const Via& via) {
  recorder_.step("reduce_scatter", [&] { detail::InnerCall{recorder_, via}.reduce_scatter(whole, part); });
  return part;
}

Region Builder::allgather(Region part, Region whole, const Via& via) {
  recorder_.step("allgather", [&] { detail::InnerCall{recorder_, via}.allgather(part, whole); });
  return whole;
}

Region Builder::gather(Region part, Region whole, int root, const Via& via) {
  recorder_.step("gather", [&] { detail::InnerCall{recorder_, via, root}.gather(part, whole); });
  return whole;
}

Region Builder::scatter(Region whole, Region part, int root, const Via& via) {
  recorder_.step("scatter", [&] { detail::InnerCall{recorder_, via, root}.scatter(whole, part); });
  return part;
}

Region Builder::alltoall(Region input, Region output, const Via& via) {
  recorder_.step("alltoall", [&] { detail::InnerCall{recorder_, via}.alltoall(input, output); });
  return output;
}

}  // namespace hnbc
