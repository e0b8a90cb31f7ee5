// clang-format off

// [FAMILY norms]

// Divides each row by its length, as in `x / |x|`.
// [ELEMENTWISE]
TH_API accreal MY_(Normalize)(
    THNNState *state,
    THTensor *input,       // [MODIFIED if inplace] [SHAPE ..., n]
    THTensor *output,      // [OUT] [SHAPE ..., n]
    THIndexTensor *rows,   // [OPTIONAL] only these, if given
    real eps,
    bool inplace);
