"""Formulas as a reader says them. TeX is converted to MathML, and both are read alike."""

from voicehub_text.maths.finding import find_formulas
from voicehub_text.maths.mathml import MAX_DEPTH, read_mathml
from voicehub_text.maths.tex import MAX_TEX, read_tex
from voicehub_text.maths.words import FormulaError

__all__ = ["MAX_DEPTH", "MAX_TEX", "FormulaError", "find_formulas", "read_mathml", "read_tex"]
