/* Hides C++ symbols, of which the loader would merge static variables across libraries. */
{
  local: _Z*;
};
