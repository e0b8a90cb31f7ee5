"""How callers see a declaration, whatever their language."""
