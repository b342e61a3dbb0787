// The header's macros and inline functions, from C++.
#include <tine.h>

#include <cstring>
#include <memory>
#include <new>
#include <vector>

namespace shapes {
struct tree {
  tree *left, *right;
  const tine_string *label;
};
} // namespace shapes

using shapes::tree;

static tree *grow(int depth) {
  static const tine_type *type = TINE_STRUCT(shapes::tree, left, right, label);
  tree *node = new (tine_new(type)) tree();
  TINE_WRITE(node->label, tine_intern("leaf", 4));
  TINE_WRITE(node->left, depth ? grow(depth - 1) : nullptr);
  TINE_WRITE(node->right, depth ? grow(depth - 1) : nullptr);
  return node;
}

static int count(const tree *node) {
  if (!node || std::strcmp(node->label->bytes, "leaf") != 0) return 0;
  return 1 + count(node->left) + count(node->right);
}

int main() {
  std::vector<std::shared_ptr<tine_handle>> forest;
  tine_set_option("stress", "1000");
  for (int i = 0; i < 20; i++) forest.emplace_back(tine_new_handle(grow(9)), tine_free_handle);
  for (const auto &handle : forest)
    if (count(static_cast<tree *>(tine_handle_get(handle.get()))) != 1023) return 1;
  return 0;
}
