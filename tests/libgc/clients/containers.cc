// C++ on libgc's headers, with libgccpp replacing new and delete.
#include <gc/gc_allocator.h>
#include <gc/gc_cpp.h>

#include <cstdio>
#include <map>
#include <new>
#include <vector>

static int destroyed;

struct Square : gc_cleanup {
  long value;
  explicit Square(long root) : value(root * root) {}
  ~Square() override {
    value = -1;
    destroyed++;
  }
};

int main() {
  GC_INIT();
  std::map<int, Square *> uncollectable;
  std::vector<Square *, gc_allocator<Square *>> collected;
  for (int i = 0; i < 200000; i++) {
    Square *square = new Square(i);
    if (i % 100 == 0) uncollectable[i] = square;
    if (i % 100 == 1) collected.push_back(square);
    if (i % 100 == 2) delete square;
  }
  GC_gcollect();
  long sum = 0;
  for (const auto &entry : uncollectable) sum += entry.second->value;
  for (const Square *square : collected) sum += square->value;
  std::printf("%ld %s\n", sum, destroyed > 190000 && destroyed <= 196000 ? "destroyed" : "kept");
  try {
    GC_set_warn_proc(GC_ignore_warn_proc);
    char *volatile impossible = new char[1L << 50];
    delete[] impossible;
  } catch (const std::bad_alloc &) {
    std::puts("refused");
  }
}
