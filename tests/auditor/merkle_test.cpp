#include "auditor/proof/merkle.h"

#include <gtest/gtest.h>

#include "tests/auditor/naive_tree.h"

namespace glovebox::auditor {
namespace {

constexpr std::int64_t kMostLeaves = 70;

class Merkle : public testing::Test {
 protected:
  Merkle() {
    for (std::int64_t i = 0; i < kMostLeaves; ++i) all_.push_back(sha256({std::to_string(i)}));
  }

  [[nodiscard]] Leaves first(std::int64_t size) const { return Leaves(all_).first(static_cast<std::size_t>(size)); }
  [[nodiscard]] const std::string& leaf(std::int64_t index) const { return all_.at(static_cast<std::size_t>(index)); }

  // Fails the test if it is asked for a node that a tree of `size` leaves lacks.
  [[nodiscard]] NodeSource nodes(std::int64_t size) const {
    return [this, size](int level, std::int64_t index) {
      EXPECT_LE((index + 1) << level, size);
      return naive_root(first(std::min(size, (index + 1) << level)).last(std::size_t{1} << level));
    };
  }

 private:
  std::vector<std::string> all_;
};

TEST_F(Merkle, EveryRootIsTheDefinitions) {
  Frontier tree;
  EXPECT_EQ(tree.root(), naive_root({}));
  for (std::int64_t size = 1; size <= kMostLeaves; ++size) {
    tree.add(leaf(size - 1));
    EXPECT_EQ(tree.size(), size);
    EXPECT_EQ(tree.root(), naive_root(first(size))) << size;
  }
}

TEST_F(Merkle, ATreeResumedAtAnySizeGrowsToTheSameRoot) {
  for (std::int64_t size = 0; size <= kMostLeaves; ++size) {
    Frontier tree(size, nodes(size));
    EXPECT_EQ(tree.root(), naive_root(first(size))) << size;
    while (tree.size() < kMostLeaves) tree.add(leaf(tree.size()));
    EXPECT_EQ(tree.root(), naive_root(first(kMostLeaves))) << size;
  }
}

TEST_F(Merkle, EachNodeIsReportedByTheLeafThatCompletesIt) {
  Frontier tree;
  for (std::int64_t size = 1; size <= kMostLeaves; ++size) {
    int level = 0;
    tree.add(leaf(size - 1), [&](const Node& node) {
      EXPECT_EQ(node.level, ++level);
      EXPECT_EQ((node.index + 1) << node.level, size);
      EXPECT_EQ(node.hash, nodes(size)(node.level, node.index));
    });
    EXPECT_EQ(level, std::countr_zero(static_cast<std::uint64_t>(size)));
  }
}

TEST_F(Merkle, EveryProofIsTheDefinitionsAndHoldsOnlyInItsPlace) {
  for (std::int64_t size = 1; size <= kMostLeaves; ++size) {
    const std::string root = naive_root(first(size));
    for (std::int64_t index = 0; index < size; ++index) {
      const auto proof = inclusion_proof(index, size, nodes(size));
      ASSERT_EQ(proof, naive_path(static_cast<std::size_t>(index), first(size))) << index << " of " << size;
      for (std::int64_t claimed = -1; claimed <= size; ++claimed) {
        ASSERT_EQ(proves_inclusion(leaf(index), claimed, size, proof, root), claimed == index)
            << index << " of " << size;
      }
    }
  }
}

TEST_F(Merkle, ADamagedProofProvesNothing) {
  const std::string stranger = sha256({"stranger"});
  for (std::int64_t size = 1; size <= kMostLeaves; ++size) {
    const std::string root = naive_root(first(size));
    for (std::int64_t index = 0; index < size; ++index) {
      const auto proof = naive_path(static_cast<std::size_t>(index), first(size));
      std::vector<std::vector<std::string>> damaged = {proof};
      damaged.back().push_back(root);
      for (std::size_t i = 0; i < proof.size(); ++i) {
        damaged.emplace_back(proof)[i][0] ^= 1;
        damaged.emplace_back(proof).resize(i);
        if (i == 0) continue;
        auto& reordered = damaged.emplace_back(proof);
        std::swap(reordered[i], reordered[i - 1]);
      }
      for (const auto& each : damaged) ASSERT_FALSE(proves_inclusion(leaf(index), index, size, each, root));
      ASSERT_FALSE(proves_inclusion(stranger, index, size, proof, root));
      ASSERT_FALSE(proves_inclusion(leaf(index), index, size, proof, stranger));
    }
  }
}

TEST_F(Merkle, SizesAtTheEdgesProveNothing) {
  for (const std::int64_t size : {INT64_MIN, std::int64_t{-1}, std::int64_t{0}, INT64_MAX}) {
    EXPECT_FALSE(proves_inclusion(leaf(0), 0, size, {}, leaf(0))) << size;
  }
}

}  // namespace
}  // namespace glovebox::auditor
