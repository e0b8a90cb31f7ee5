// clang-format off

SAME_API int SAME_(from_template)(void);
SAME_API int SAME_(from_function)(void);
SAME_API int SAME_(from_static)(void);
