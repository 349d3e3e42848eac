#include "engine/diagnosis/declaration.hpp"

#include "engine/diagnosis/mismatch.hpp"
#include "engine/diagnosis/words.hpp"
#include "engine/settings/typed_names.hpp"
#include "operands/element_facts.hpp"
#include "schedules/algorithm.hpp"

namespace hnbc::detail {
namespace {

/// A buffer as a row of signatures.
class SignedBlocks {
 public:
  SignedBlocks(const Memory& memory, const Checked* checked, Per per, TypeSignatures& signatures)
      : memory_{memory}, checked_{checked}, per_{per}, signatures_{signatures} {}

  /// The block with this number, or the only one. None if the rank has no such buffer.
  [[nodiscard]] std::optional<TypeSignature> operator[](std::size_t number) const {
    if (checked_ == nullptr) return std::nullopt;
    const auto block = static_cast<std::uint32_t>(per_ == Per::call ? 0 : number);
    return signatures_.of(memory_, block, checked_->view.length(block, block + 1));
  }
  /// For a buffer of one datatype.
  [[nodiscard]] std::optional<TypeSignature> whole() const {
    return checked_ == nullptr ? std::nullopt : std::optional{signatures_.of(memory_, 0, checked_->bytes)};
  }

 private:
  const Memory& memory_;
  const Checked* checked_;
  Per per_;
  TypeSignatures& signatures_;
};

/// Sums up the edges between each pair. The labels of the messages check the length of each single one.
void add_edges(std::span<const std::optional<Rank>> neighbours, const SignedBlocks& blocks,
               std::vector<std::optional<TypeSignature>>& by_rank) {
  std::ranges::fill(by_rank, TypeSignature{});
  for (std::size_t slot = 0; slot < neighbours.size(); ++slot) {
    if (neighbours[slot]) by_rank[index(*neighbours[slot])]->add_in_any_order(*blocks[slot]);
  }
}

bool in_first_group(Rank rank, const Communicator& communicator) {
  return index(rank) < communicator.first_group;
}

/// A rank that passes MPI_PROC_NULL says only that the root is another one of its own group.
bool allows(const std::optional<Rank>& root, Rank rank, const std::optional<Rank>& other_root, Rank other,
            const Communicator& communicator) {
  if (root) return !other_root || root == other_root;
  return other_root != rank &&
         in_first_group(other_root.value_or(other), communicator) == in_first_group(rank, communicator);
}

/// Elsewhere MPI lets the root or any rank be in place alone.
bool in_place_on_all_or_none(Collective collective) {
  using enum Collective;
  return collective == allreduce || collective == reduce_scatter_block || collective == allgather ||
         collective == allgatherv || collective == alltoall || collective == alltoallv ||
         collective == alltoallw;
}

std::string collective_words(const Declaration& declaration) {
  return std::string{name_of(declaration.collective)} +
         (declaration.collective == custom_collective ? ' ' + in_quotes(declaration.schedule.data()) : "");
}

std::string op_words(const Declaration& declaration) {
  if (declaration.op != Signature::no_predefined_op)
    return std::string{name_of(static_cast<Predefined>(declaration.op))};
  return declaration.commutative ? "a user's op that commutes" : "a user's op that does not commute";
}

}  // namespace

Declarations::Declarations(const CheckedCall& checked, Communicator& communicator)
    : own_{.collective = checked.call.collective,
           .root = root_of(checked.call, communicator),
           .has_op = description_of(checked.call.collective).reduces &&
                     (checked.part.sends || checked.part.receives),
           .op = checked.shape.op,
           .commutative = checked.shape.commutative,
           .in_place = checked.part.in_place},
      offered_(communicator.size()),
      expected_(communicator.size()) {
  list_data(checked, communicator);
  list_input(checked, communicator);
}

Declarations::Declarations(std::string_view schedule, const Shape& shape, bool has_op, const Checked& input,
                           const Communicator& communicator)
    : own_{.collective = custom_collective,
           .has_op = has_op,
           .op = shape.op,
           .commutative = shape.commutative},
      offered_(communicator.size()),
      expected_(communicator.size()) {
  schedule.copy(own_.schedule.data(), own_.schedule.size() - 1);
  if (!shape.in_place) input_.push_back({input.view.place(0), input.bytes});
}

void Declarations::list_data(const CheckedCall& checked, Communicator& communicator) {
  const Description& description = description_of(own_.collective);
  const Memory& input =
      input_is_in_receive_buffer(description, checked.part) ? checked.call.receive : checked.call.send;
  TypeSignatures signatures;
  const SignedBlocks send{input, checked.send, description.send.blocks, signatures};
  const SignedBlocks receive{checked.call.receive, checked.receive, description.receive.blocks, signatures};
  if (description.on_neighbours()) {
    add_edges(communicator.neighbourhood()->destinations, send, offered_);
    add_edges(communicator.neighbourhood()->sources, receive, expected_);
    return;
  }
  for (std::uint32_t number = 0; number < communicator.size(); ++number) {
    const std::uint32_t position = communicator.position_of(static_cast<Rank>(number));
    const bool is_member = number - communicator.members().first < communicator.members().size;
    std::optional<TypeSignature>& offered = offered_[number];
    std::optional<TypeSignature>& expected = expected_[number];
    if (description.send.blocks == Per::member && is_member) {
      offered = send[position];
      expected = send[communicator.own_position()];
    } else if (description.agreed == Agreed::vector || description.reduces) {
      offered = expected = (checked.send != nullptr ? send : receive).whole();
    } else if (!is_member || !communicator.is_inter()) {
      expected = receive[position];
      offered = send[position];
      if (own_.in_place && !offered)
        offered = receive[description.send.blocks == Per::call ? communicator.own_position() : position];
    }
  }
}

void Declarations::list_input(const CheckedCall& checked, Communicator& communicator) {
  const Description& description = description_of(own_.collective);
  if (own_.collective == Collective::bcast && own_.root == communicator.self)
    input_.push_back({checked.receive->view.place(0), checked.receive->bytes});
  if (!checked.part.sends) return;
  const View& view = checked.send->view;
  if (description.send.lengths == Lengths::equal)
    return input_.push_back({view.place(0), checked.send->bytes});
  for (std::uint32_t block = 0; block < block_count(description.send.blocks, communicator); ++block)
    input_.push_back({view.place(block), view.length(block, block + 1)});
}

Declaration Declarations::to(Rank rank, Form form) const {
  Declaration declaration = own_;
  declaration.form = form;
  declaration.data = offered_[index(rank)];
  return declaration;
}

void Declarations::compare(const CollectiveRequest& request, Form form, Rank teller,
                           const Declaration& theirs) const {
  const Communicator& communicator = communicator_of(request);
  const Declaration mine = to(teller, form);
  const std::string_view collective = name_of(mine.collective);
  const auto differ_in = [&](std::string_view subject, const auto& words) {
    return disagreement(subject, request.name.serial, communicator, {communicator.self, words(mine)},
                        {teller, words(theirs)});
  };
  const auto differ_in_argument = [&](const char* subject, const auto& words) {
    return differ_in(std::string{subject}.append(collective), words);
  };
  if (mine.collective != theirs.collective || mine.schedule != theirs.schedule)
    throw differ_in("the collective", collective_words);
  if (mine.form != theirs.form) {
    throw differ_in_argument("the form of ", [](const Declaration& one) {
      return one.form == Form::blocking ? "blocking" : "non-blocking";
    });
  }
  if (description_of(mine.collective).rooted &&
      !(allows(mine.root, communicator.self, theirs.root, teller, communicator) &&
        allows(theirs.root, teller, mine.root, communicator.self, communicator))) {
    throw differ_in_argument("the root of ", [&](const Declaration& one) {
      return one.root ? "the root is " + rank_words(*one.root, communicator) : "the root is MPI_PROC_NULL";
    });
  }
  if (mine.has_op && theirs.has_op && (mine.op != theirs.op || mine.commutative != theirs.commutative))
    throw differ_in_argument("the op of ", op_words);
  if (mine.in_place != theirs.in_place && in_place_on_all_or_none(mine.collective)) {
    throw differ_in_argument("MPI_IN_PLACE for ", [](const Declaration& one) {
      return one.in_place ? "in place" : "a send buffer";
    });
  }
  const std::optional<TypeSignature>& expected = expected_[index(teller)];
  if (!expected || !theirs.data) return;
  const bool same_size = expected->bytes() == theirs.data->bytes();
  if (same_size && expected->fits(*theirs.data)) return;
  const Description& description = description_of(mine.collective);
  const bool directed = description.agreed != Agreed::vector;
  throw differ_in_argument(same_size ? "the type signature of " : "the size of ",
                           [&](const Declaration& one) {
                             if (&one == &mine) return expected->words() + (directed ? " expected" : "");
                             return theirs.data->words() + (directed ? " sent" : "");
                           });
}

}  // namespace hnbc::detail
