// Kernels that use what THNN's do not: another prefix, no state, results, shape marks, integer
// types, and awkward names and comments.

// clang-format off

// [FAMILY kernels]

// Adds `step` to every element.
// [ELEMENTWISE]
TH_API void SAMPLE_(shift)(
    const THTensor *input,  // [SHAPE ...]
    THTensor *output,       // [OUT] [SHAPE ...]
    real step);

TH_API real SAMPLE_(first)(THTensor *input);  // [SHAPE n]

// Text stays text: "quotes", 'more', \n, */, /*, ]], --[[, {{ x }}, {% y %}, ??/, <b>, a|b, é, 😀 \
// ]]
// """ and a last backslash \
TH_API accreal SAMPLE_(end)(
    THTensor *new,          // [OPTIONAL] "]]" {{ */ | \
    int lambda,
    int function,
    int slots,
    int exec,
    long class,
    bool nil);

#ifdef TH_REAL_IS_LONG
TH_API long SAMPLE_(peek)(const int64_t *value);  // [OPTIONAL]
#endif

#if defined(TH_REAL_IS_FLOAT)

// Multiplies neighbouring pairs along the last axis, and scales the products.
TH_API void SAMPLE_(pair_products)(
    THTensor *input,    // [SHAPE ..., n]
    THTensor *scale,    // [SHAPE n / 2]
    THTensor *mask,     // [OPTIONAL] [SHAPE ..., n]
    THTensor *output,   // [OUT] [SHAPE ..., n / 2]
    THIndexTensor *width);  // [OUT] [OPTIONAL] [SHAPE]

// Takes every `stride`-th row after the first `skip`.
TH_API void SAMPLE_(rows)(
    THTensor *input,   // [SHAPE m, n]
    THTensor *output,  // [OUT] [SHAPE (m - skip) / stride, n * copies]
    int skip,
    int stride,
    long copies);

// Doubles every element.
TH_API void SAMPLE_(twice)(
    THTensor *input,   // [MODIFIED if inplace] [SHAPE ...]
    THTensor *output,  // [OUT] [SHAPE ...]
    bool inplace);

#else

// A new tensor of `count` copies of `value`.
TH_API THTensor *SAMPLE_(repeat)(real value, long count);

#endif
