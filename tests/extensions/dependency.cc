extern "C" int dependency_function() { return NUMBER; }

// The loader keeps one such variable for the whole process, unless a library hides its own.
template <class T>
inline T variable = NUMBER;

int dependency_static() { return variable<int>; }
