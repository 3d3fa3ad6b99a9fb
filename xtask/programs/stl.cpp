// The C++ standard library: containers, algorithms, smart pointers, virtual calls, variants and exceptions.

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "workload.h"

namespace {

uint64_t index_words() {
  std::string text(100000, ' ');
  generate_text(text.data(), text.size());
  std::istringstream stream(text);
  std::unordered_map<std::string, std::vector<int>> positions;
  int position = 0;
  for (std::string word; stream >> word;)
    positions[word].push_back(position++);

  std::map<std::string, std::set<std::string_view>> anagrams;
  std::vector<std::pair<std::string, size_t>> counts;
  for (const auto &[word, word_positions] : positions) {
    std::string letters = word;
    std::sort(letters.begin(), letters.end());
    anagrams[std::move(letters)].insert(word);
    counts.emplace_back(word, word_positions.size());
  }
  std::sort(counts.begin(), counts.end());
  std::stable_sort(counts.begin(), counts.end(), [](const auto &a, const auto &b) { return a.second > b.second; });
  return std::accumulate(counts.begin(), counts.end(), uint64_t(anagrams.size()), [](uint64_t sum, const auto &entry) {
    return update_checksum(sum + entry.second, entry.first.data(), entry.first.size());
  });
}

uint64_t compute_shortest_paths() {
  struct Edge {
    uint32_t target, weight;
  };
  std::vector<std::vector<Edge>> graph(8000);
  for (auto &edges : graph)
    std::generate_n(std::back_inserter(edges), 5, [&] {
      return Edge{generate_random(graph.size()), generate_random(100)};
    });
  using Entry = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  std::vector<std::optional<uint64_t>> distances(graph.size());
  uint64_t total = 0;
  for (queue.emplace(0, 0); !queue.empty();) {
    auto [distance, node] = queue.top();
    queue.pop();
    if (distances.at(node))
      continue;
    distances[node] = distance;
    total += distance;
    for (const Edge &edge : graph[node])
      if (!distances[edge.target])
        queue.emplace(distance + edge.weight, edge.target);
  }
  return total;
}

using Token = std::variant<uint64_t, char, std::string>;
using Environment = std::map<std::string, uint64_t>;

struct Expression {
  virtual ~Expression() = default;
  virtual uint64_t evaluate(const Environment &environment) const = 0;
};

struct Leaf final : Expression {
  std::function<uint64_t(const Environment &)> get_value;
  template <class Function> explicit Leaf(Function function) : get_value(std::move(function)) {}
  uint64_t evaluate(const Environment &environment) const override { return get_value(environment); }
};

template <class Operator> struct Binary final : Expression {
  std::shared_ptr<Expression> left, right;
  Binary(std::shared_ptr<Expression> left, std::shared_ptr<Expression> right)
      : left(std::move(left)), right(std::move(right)) {}
  uint64_t evaluate(const Environment &environment) const override {
    uint64_t left_value = left->evaluate(environment);
    return Operator()(left_value, right->evaluate(environment));
  }
};

struct CheckedDivision {
  uint64_t operator()(uint64_t dividend, uint64_t divisor) const {
    if (divisor == 0)
      throw std::domain_error("cannot divide " + std::to_string(dividend) + " by zero");
    return dividend / divisor;
  }
};

void generate_prefix_tokens(std::deque<Token> &tokens, int depth) {
  if (depth > 0) {
    tokens.emplace_back("++--**+/"[generate_random(8)]);
    generate_prefix_tokens(tokens, depth - 1);
    generate_prefix_tokens(tokens, generate_random(depth));
  } else if (generate_random(3)) {
    tokens.emplace_back(uint64_t(1 + generate_random(99)));
  } else {
    tokens.emplace_back(generate_random(200) ? std::string(1, 'x' + generate_random(3)) : "undefined");
  }
}

std::shared_ptr<Expression> parse_expression(std::deque<Token> &tokens) {
  Token token = std::move(tokens.front());
  tokens.pop_front();
  if (auto *number = std::get_if<uint64_t>(&token))
    return std::make_shared<Leaf>([value = *number](const Environment &) { return value; });
  if (auto *name = std::get_if<std::string>(&token))
    return std::make_shared<Leaf>([name = *name](const Environment &environment) { return environment.at(name); });
  auto left = parse_expression(tokens), right = parse_expression(tokens);
  switch (std::get<char>(token)) {
  case '+':
    return std::make_shared<Binary<std::plus<>>>(left, right);
  case '-':
    return std::make_shared<Binary<std::minus<>>>(left, right);
  case '*':
    return std::make_shared<Binary<std::multiplies<>>>(left, right);
  default:
    return std::make_shared<Binary<CheckedDivision>>(left, right);
  }
}

uint64_t evaluate_expressions() {
  uint64_t checksum = 0;
  for (int i = 0; i < 300; i++) {
    std::deque<Token> tokens;
    generate_prefix_tokens(tokens, 8);
    auto expression = parse_expression(tokens);
    try {
      for (Environment environment{{"x", 1}, {"y", 7}, {"z", 1000}}; environment["x"] < 20; environment["x"]++)
        checksum = checksum * 31 + expression->evaluate(environment);
    } catch (const std::domain_error &error) {
      checksum = update_checksum(checksum, error.what(), strlen(error.what()));
    } catch (const std::out_of_range &) {
      checksum++;
    }
  }
  return checksum;
}

} // namespace

int main(int argc, char **argv) {
  for (int iteration = parse_iteration_count(argc, argv); iteration > 0; iteration--)
    for (auto run_workload : {index_words, compute_shortest_paths, evaluate_expressions})
      printf("%llx\n", (unsigned long long)run_workload());
}
