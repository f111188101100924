"""Formulas as a reader says them. TeX is converted to MathML, and both are read alike."""
