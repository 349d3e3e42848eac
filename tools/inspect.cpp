#include "tools/inspect.hpp"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>

#include "engine/collectives/op_traits.hpp"
#include "engine/settings/settings.hpp"
#include "engine/settings/tuning_file.hpp"
#include "engine/settings/typed_names.hpp"
#include "engine/transport/link.hpp"
#include "tools/graphviz.hpp"
#include "tools/names.hpp"

namespace hnbc::tools {
namespace {

using namespace detail;

/// Unless the user says otherwise, a reduction is a sum of doubles.
void add_arithmetic(const CallOptions& options, inspection::Question& question) {
  const Predefined op = options.op ? op_typed_as(*options.op) : Predefined::sum;
  const Element element = options.type ? element_typed_as(*options.type) : Element::float64;
  if (find_kernel(op, element) == nullptr) {
    throw std::runtime_error{std::string{name_of(op)} + " is not defined on " +
                             std::string{name_of(element)} + "; take another --op or --type"};
  }
  if (op == Predefined::average && is_scan(question.collective))
    throw std::runtime_error{"hnbc::average is not defined for a scan"};
  question.op_traits = traits_of({op, element, question.reproducible});
  if (!options.op && !options.type) return;
  question.arithmetic = std::string{name_of(op)} + " on " + std::string{name_of(element)};
  question.element_bytes = packed_size(element);
}

inspection::Question question_of(const CallOptions& options) {
  inspection::Question question = options.question;
  question.collective = collective_typed_as(options.collective);
  const Environment environment = this_environment();
  std::cerr << misspellings_in(environment, Settings::names());
  const Settings settings = Settings::read(environment);
  if (!options.says_nodes) question.cluster.node_list = settings.nodes;
  question.reproducible |= settings.reproducible && is_reduction(question.collective);
  add_arithmetic(options, question);
  const std::string& file = settings.tuning_file;
  question.preferences = {.required = printable(plain_name(options.algorithm).substr(0, 80)),
                          .forced = settings.algorithm,
                          .tuning = file.empty() ? Tuning{} : read_tuning(file),
                          .tuning_file = printable(file),
                          .longest_fused_element = least_fragment(settings.chunk_bytes),
                          .disabled = settings.disabled[index(question.collective)]};
  return question;
}

void write_whole(std::ostream& out, const std::string& text, const std::string& name) {
  if (!(out << text << std::flush))
    throw std::system_error{errno, std::generic_category(), "cannot write " + name};
}

std::string format_of(const DrawOptions& options) {
  const std::string ending = std::filesystem::path{options.file}.extension();
  const bool by_ending = options.format.empty();
  std::string format = plain_name(by_ending ? ending.substr(ending.empty() ? 0 : 1) : options.format);
  if (format.empty() || format == "gv") return "dot";
  if (std::set<std::string>{"dot", "svg", "png", "pdf"}.contains(format)) return format;
  throw std::runtime_error{(by_ending ? "the file's name ends in " : "--format is ") + echo_of(format) +
                           ", but the formats are dot, svg, png and pdf"};
}

Algorithms algorithms_to_verify(const VerifyOptions& options) {
  std::set<Collective> collectives;
  for (const std::string& typed : options.collectives) collectives.insert(collective_typed_as(typed));
  std::set<std::string> wanted;
  for (const std::string& typed : options.algorithms) wanted.insert(plain_name(typed));

  std::set<std::string> names;
  Algorithms chosen;
  for (const Algorithm& algorithm : algorithms()) {
    if (!collectives.empty() && !collectives.contains(algorithm.collective)) continue;
    const std::string& name = *names.emplace(algorithm.name).first;
    if (wanted.empty() || wanted.contains(name)) chosen.push_back(&algorithm);
  }
  for (const std::string& name : wanted) {
    if (!names.contains(name))
      throw std::runtime_error{"--algorithm has " + echo_of(name) + ", but here there are only " +
                               boost::join(names, ", ")};
  }
  return chosen;
}

}  // namespace

int explain(const CallOptions& options) {
  write_whole(std::cout, inspection::explain(question_of(options)), "the explanation");
  return EXIT_SUCCESS;
}

int draw(const DrawOptions& options) {
  const std::string format = format_of(options);
  std::string picture = inspection::draw(question_of(options.call), options.picture);
  if (format != "dot") picture = render(picture, format);
  if (options.file.empty() || options.file == "-") {
    write_whole(std::cout, picture, "the picture");
  } else {
    // Only now, so that a refusal leaves an older picture as it was.
    std::ofstream file{options.file, std::ios::binary};
    write_whole(file, picture, options.file);
  }
  return EXIT_SUCCESS;
}

int verify(const VerifyOptions& options) {
  inspection::Sweep sweep = options.sweep;
  sweep.algorithms = algorithms_to_verify(options);
  return inspection::verify(sweep, std::cout) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace hnbc::tools
