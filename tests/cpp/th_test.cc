// What libTH's headers work out by themselves: element types, strided walks and BLAS layouts.
#include "tests/cpp/expect.h"
#include "th/error.h"
#include "th/matrix.h"
#include "th/strided.h"

namespace {

static_assert(std::is_same_v<th::Math<th::Half>, float> && std::is_same_v<th::Math<bool>, bool>);
static_assert(std::is_same_v<th::Element<th::kDtypeOfC<THHalf>>, th::Half>);

void rows_describe_their_types() {
  for (int dtype = 0; dtype < TH_DTYPE_COUNT; ++dtype) {
    th::visit_dtype(dtype, [&](auto zero) {
      using T = decltype(zero);
      const char kind = !std::is_integral_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
      EXPECT(th::kDtype<T> == dtype && th::kDtypes[dtype].kind == kind);
      if constexpr (std::is_integral_v<T>) {
        EXPECT(th::kDigits<T> == std::numeric_limits<T>::digits);
      } else {
        const long double limit = std::ldexp(1.0L, th::kDigits<T>);
        EXPECT(th::Math<T>(T(limit - 1)) == limit - 1 && th::Math<T>(T(limit + 1)) == limit);
      }
    });
  }
}

void refuses_to_visit_an_unknown_type() {
  th::guarded(nullptr, [] { th::visit_dtype(99, [](auto) { EXPECT(false); }); });
  EXPECT_ERROR(TH_TYPE_ERROR, "99 is not an element type", th::api::throw_last_error());
}

void runs_cover_every_range() {
  const int64_t sizes[] = {2, 3, 1, 2, 3}, first[] = {1, -40, 5, 0, 7}, second[] = {18, 6, 0, 3, 1};
  const th::StridedWalk<2> walk(5, sizes, {first, second});
  for (int64_t end = 0; end <= 36; ++end) {
    for (int64_t begin = 0; begin <= end; ++begin) {
      int64_t next = begin;
      walk.for_each_run(begin, end, [&](const int64_t* offsets, int64_t length) {
        int64_t expected[2];
        walk.locate(next, expected);
        EXPECT(offsets[0] == expected[0] && offsets[1] == next);
        EXPECT(length == std::min(3 - next % 3, end - next));
        next += length;
      });
      EXPECT(next == end);
    }
  }
}

void finds_blas_layouts() {
  const auto is = [](th::Matrix<float> matrix, bool transposed, int leading) {
    return matrix.blas_layout().transposed == transposed && matrix.blas_layout().leading == leading;
  };
  const auto padded = th::matrix<float>(nullptr, 2, 3).with_row_stride(5);
  EXPECT(is(padded, false, 5) && is(padded.transposed(), true, 5));
  EXPECT(is(padded.row_range(0, 1).with_row_stride(0), false, 3));
  EXPECT(padded.with_row_stride(2).blas_layout().leading == 0);
  EXPECT(padded.with_row_stride(int64_t{1} << 31).blas_layout().leading == 0);
}

}  // namespace

int main() {
  rows_describe_their_types();
  refuses_to_visit_an_unknown_type();
  runs_cover_every_range();
  finds_blas_layouts();
  return testing::failures != 0;
}
