// Lends the arrays of one call to C as stack THTensors, whichever library they come from.
#pragma once

#include <algorithm>

#include "python/runtime/arrays/torch_storage.h"
#include "python/runtime/support.h"

namespace thnn::python {

enum class Source : uint8_t {
  kFresh,      // made by the runtime for this call
  kOwn,        // a thnn tensor
  kNumpy,      // lent in place
  kNumpyCopy,  // its strides are no multiple of the item size, so a read-only copy stands in
  kTorch,
  kDlpack,
};

// Below this many elements in all, a call ends sooner than a waiting thread could be woken.
constexpr int64_t kElementsWorthReleasing = 16384;

class Loans;

struct Loan {
  THTensor tensor;   // first, so that a lender finds its loan
  PyObject* object;  // borrowed from the caller; null for kFresh
  PyObject* keeper;  // owned; keeps the memory alive where `object` alone does not
  PyObject* like;    // for kFresh: the array whose library allocates, or null
  Loans* loans;
  Place place;
  uint64_t revision;  // of a thnn tensor, when it was lent
  void* stream;       // for a CUDA array of another library: the stream on which it is ready
  Source source;
  bool written;
  bool unread;         // an alias that the call only replaces
  bool offers_stream;  // `stream` is that library's current one, on which the call should run

  void release() {
    if (tensor.storage) THStorage_release(tensor.storage);
    Py_XDECREF(keeper);
  }

  static Loan& of(THTensor* tensor) { return *reinterpret_cast<Loan*>(tensor); }
};

class Loans {
 public:
  Loans() {}  // not `= default`, which would let `Loans{}` zero twenty kilobytes
  Loans(const Loans&) = delete;
  ~Loans() {
    for (Loan *loan = loans_, *end = stack_end(); loan != end; ++loan) loan->release();
    if (overflow_) release_overflow();
  }

  // An object that is passed twice is lent once, so that C sees one tensor.
  Match lend(PyObject* object, const Place& place, Loan** lent) {
    for (Loan* loan = loans_; loan != stack_end(); ++loan) {
      if (loan->object != object) continue;
      *lent = loan;
      return Match::kOk;
    }
    return lend_anew(object, place, lent);
  }
  // An empty, resizable tensor that lives as long as the call.
  // If `like` is a CUDA array of torch or CuPy, that library allocates its memory: only it knows
  // when its streams are done with a result, and only it can allocate while it captures a graph.
  Loan& fresh(int dtype, int device, const Loan* like = nullptr);

  // Notes that the call writes to `loan`; false, with an exception, if the write would be lost.
  bool mark_written(Loan& loan, const Place& place) {
    loan.written = true;
    return loan.source != Source::kNumpyCopy || refuse_write(place);
  }
  // Whether the call is large enough to pay for releasing the GIL.
  bool is_large() const { return elements_ >= kElementsWorthReleasing; }
  // False, with an exception, if memory of torch's is not where a loan says. Converting an argument
  // can run any Python code, so this comes after the last one.
  bool check() { return (!has_torch_ && !shared_torch_storages) || check_torch_memory(); }
  // Tells the owners of the written arrays, after a successful call.
  bool settle();

  // Gives a result of the call as the kind of array that `like` is.
  PyObject* result(Loan& loan, const Loan* like);

  // Says that the results become thnn tensors, which belong to the thread's own stream.
  void keep_results() { keeps_results_ = true; }
  bool keeps_results() const { return keeps_results_; }
  bool has_cuda() const { return has_cuda_; }
  // Whether `tensor` is one of the loans.
  bool holds(const THTensor* tensor);

  class Iterator {
   public:
    Iterator(Loans& loans, int index) : loans_(loans), index_(index) {}
    Loan& operator*() const { return loans_.at(index_); }
    void operator++() { ++index_; }
    bool operator!=(const Iterator& other) const { return index_ != other.index_; }

   private:
    Loans& loans_;
    int index_;
  };
  Iterator begin() { return {*this, 0}; }
  Iterator end() { return {*this, count_}; }

 private:
  struct Overflow;  // the loans that do not fit on the stack, as of a long list of tensors

  Loan& at(int index) { return index < kOnStack ? loans_[index] : overflow_at(index); }
  Loan& overflow_at(int index);
  Loan* stack_end() { return loans_ + std::min(count_, kOnStack); }
  // Room for one more loan, which is not counted yet.
  Loan& next() { return count_ < kOnStack ? loans_[count_] : next_in_overflow(); }
  Loan& next_in_overflow();
  Match lend_anew(PyObject* object, const Place& place, Loan** lent);
  bool refuse_write(const Place& place);
  bool check_torch_memory();
  void release_overflow();

  static constexpr int kOnStack = kMaxParameters;
  int64_t elements_ = 0;
  int count_ = 0;
  bool has_torch_ = false;
  bool has_cuda_ = false;
  bool keeps_results_ = false;
  Overflow* overflow_ = nullptr;
  Loan loans_[kOnStack];
};

// Whether `object` is some library's array, as opposed to a number.
bool is_array(PyObject* object);
// A new reference to a storage that keeps the lent memory alive, or null with a libTH error.
THStorage* share_memory(THTensor* lent);
// Gives `tensor`, whose storage is set unless it is empty, as the kind of array that `like` is.
PyObject* to_kind_of(const Loan* like, const THTensor& tensor);

}  // namespace thnn::python
