// Someone else's kernels: two inputs, two results, saved state, and other spellings of gradients.
// clang-format off

POLAR_API void POLAR_(polar)(
    THTensor* radius,  // [SHAPE n]
    THTensor* angle,   // [SHAPE n]
    THTensor* x,       // [OUT] [SHAPE n]
    THTensor* y,       // [OUT] [SHAPE n]
    THTensor* unit);   // [OUT] [SAVED] [SHAPE n, 2]

POLAR_API void POLAR_(polar_backward)(
    THTensor* radius,       // [SHAPE n]
    THTensor* unit,         // [SAVED] [SHAPE n, 2]
    THTensor* dx,           // [SHAPE n]
    THTensor* dy,           // [SHAPE n]
    THTensor* grad_radius,  // [OUT] [SHAPE n]
    THTensor* torque);      // [ACCUMULATE] [SHAPE n]
