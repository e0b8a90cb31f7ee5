// What THNN.h lacks: caches, lists, numbers as results, and kernels that vmap must treat with care.
// clang-format off

typedef enum { Sum, Mean } Mode;

// [INDEPENDENT]
ODD_API void ODD_(scale)(
    THTensor* x,       // [SHAPE ..., n]
    THTensor* weight,  // [SHAPE n]
    THTensor* y);      // [OUT] [SHAPE ..., n]

// [BACKWARD of scale]
ODD_API void ODD_(scale_backward)(
    THTensor* x, THTensor* weight,
    THTensor* dy,        // [GRADIENT of y]
    THTensor* dx,        // [OUT] [GRADIENT of x]
    THTensor* dweight);  // [OUT] [GRADIENT of weight]

// The number of calls of `scale` since the last call of this.
ODD_API int ODD_(take_count)(THTensor* any);

// Subtracts the mean of the rows, so its rows are not independent.
ODD_API void ODD_(center)(
    THTensor* x,   // [SHAPE ..., n]
    THTensor* y);  // [OUT] [SHAPE ..., n]

ODD_API void ODD_(append)(
    THTensor* cache,            // [MODIFIED] [SHAPE length, n]
    THTensor* row,              // [SHAPE n]
    THIndexTensor* position);   // [SHAPE]

ODD_API void ODD_(merge)(
    TensorList rows,   // [SHAPE n]
    IntList picks,
    THTensor* output,  // [OUT] [SHAPE n]
    Mode mode = Sum, const char* sign = "+");

// Returns the first element times `factor`, which `large` also holds.
ODD_API int64_t ODD_(inspect)(
    THTensor* x,           // [SHAPE n]
    THBoolTensor* signs,   // [OUT] [SHAPE n]
    THLongTensor* large,   // [OUT] [SHAPE 1]
    int64_t factor = 1);

ODD_API void ODD_(positives)(
    THTensor* x,
    THTensor* y);  // [OUT] [SHAPE ?]

// y is x, and `bits` is 1 << shift. Nothing gives a gradient through `copy`.
ODD_API void ODD_(twin)(
    THTensor* x,
    THTensor* y,          // [OUT] [SHAPE like x]
    THTensor* copy,       // [OUT] [SHAPE like x]
    THLongTensor* bits,   // [OUT] [SAVED] [SHAPE 1]
    int shift = 0);

// [BACKWARD of twin]
ODD_API void ODD_(twin_backward)(
    THTensor* dy,   // [GRADIENT of y]
    THTensor* dx);  // [OUT] [GRADIENT of x]

ODD_API void ODD_(drop)(
    THTensor* x,
    THTensor* y,  // [OUT] [SHAPE like x]
    THGenerator* generator);

// It draws the mask again.
// [BACKWARD of drop]
ODD_API void ODD_(drop_backward)(
    THTensor* dy,  // [GRADIENT of y]
    THTensor* dx,  // [OUT] [GRADIENT of x]
    THGenerator* generator);
