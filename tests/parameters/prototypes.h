// Every kind of parameter.

typedef enum { Sum, Max = 1 << 2, None = -1 } Mode;

// [FAMILY all] [WIDENED]

TH_API void PAR_(affine)(THTensor* x,  // [SHAPE ...]
                         THTensor* y,  // [OUT] [SHAPE ...]
                         real gain = -2.5e-1f, int64_t shift = 0x10, bool negate = true);

TH_API void PAR_(fold)(THTensor* x,  // [SHAPE n]
                       THTensor* y,  // [OUT] [SHAPE n if mode - None else 1]
                       Mode mode = Max);

// The sum of the text's bytes, and a million if there is another.
TH_API int PAR_(bytes)(THTensor* x, const char* text = "a\"\\*/\n\303\251??/ */ é",
                       const char* other = NULL);

TH_API void PAR_(pick)(THTensor* x,     // [SHAPE n]
                       IntList places,  // where
                       THTensor* y);    // [OUT] [STRIDED] [SHAPE places]

TH_API void PAR_(stack)(TensorList xs,  // [SHAPE n]
                        THTensor* y);   // [OUT] [SHAPE xs, n]

// The number of elements and integers in all.
TH_API int64_t PAR_(count)(THTensor* x, TensorList others = NULL, IntList more = NULL);

TH_API void PAR_(gather)(THTensor* x,             // [SHAPE n]
                         THIndexTensor* indices,  // [SHAPE k]
                         THTensor* y,             // [OUT] [SHAPE k]
                         THIndexTensor* copy);    // [OUT] [SHAPE k]

// Follows the caller's own tensor, which therefore cannot be converted.
TH_API int PAR_(rank)(THTensor* x, THIndexTensor* indices);

// Adds x to y, and gives the step of x.
TH_API int64_t PAR_(step)(THTensor* x,  // [STRIDED] [SHAPE n]
                          THTensor* y,  // [MODIFIED] [STRIDED] [SHAPE n]
                          int8_t n);    // [DERIVED]

typedef unsigned char Count;

C_API int twice(Count n,         // [DERIVED]
                const float* x,  // [SHAPE n]
                float* y,        // [SHAPE n]
                int32_t* calls,  // [MODIFIED] [OPTIONAL] [SHAPE 1]
                float factor = 2);

C_API int abs(int value);
