// clang-format off

// [FAMILY next]

COUNT_API int COUNT_(next)(void);

// [FAMILY previous]

COUNT_API int COUNT_(previous)(void);
