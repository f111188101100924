"""The English for each sign. Prose, formulas, addresses and cells all start from these."""

import re


def table(entries: str) -> dict[str, str]:
    """Parse `a b=words; c=words`, in which each key left of a `=` gets the words right of it."""
    pairs = (entry.rpartition("=") for entry in re.split(r"[;\n]", entries))
    return {key: words.strip() for keys, _, words in pairs for key in keys.split()}


RELATIONS = table("""
    ==equals; ≠=is not equal to; <=is less than; >=is greater than; ≔ ≜=is defined as
    ≤ ⩽ ≦ <==is less than or equal to; ≥ ⩾ ≧ >==is greater than or equal to
    ≈ ≃=is approximately; ∼ ~=is similar to; ≡=is equivalent to; ≅=is congruent to
    ≪=is much less than; ≫=is much greater than; ∝=is proportional to
    ≮=is not less than; ≯=is not greater than; ≰=is not less than or equal to
    ≱=is not greater than or equal to; ≢=is not equivalent to; ∤=does not divide
    ∈ ∊=is in; ∉=is not in; ∋=contains; ⊂=is a subset of; ⊃=is a superset of
    ⊆=is a subset of or equal to; ⊇=is a superset of or equal to; ⊄ ⊈=is not a subset of
    ⊥ ⟂=is perpendicular to; ∥=is parallel to; → ⟶=goes to; ↦ ⟼=maps to; ← ⟵=comes from
    ⇒ ⟹=implies; ⇐ ⟸=is implied by; ⇔ ⟺ ↔ ⟷=if and only if; ⇌=is in equilibrium with
""")
OPERATORS = RELATIONS | table("""
    +=plus; - − –=minus; ±=plus or minus; ∓=minus or plus; × ⋅ · * ∗ ∙ •=times
    ÷=divided by; / ∕ ⁄=over; ∘=composed with; ∪=union; ∩=intersection; ∖ ⧵=without
    ∧=and; ∨=or; ⊕=circled plus; ⊗=circled times; mod=modulo; : ∶=colon; ⧸=not
    ^=to the power of; ⊙=circled dot; ⊎=disjoint union; \\=without
    ∴=therefore; ∵=because; ∀=for all; ∃=there exists; ∄=there is no
""")
SIGNS = table("""
    ∞=infinity; ∅ ⌀=the empty set; ∂=partial; ∇=del; ∆ Δ=delta; ∠=angle; △ ▵=triangle
    ¬=not; !=factorial; %=percent; ‰=per mille; °=degrees; … ⋯ ⋮ ⋱=and so on; ℏ=h bar
    ′ '=prime; ″ ′′=double prime; ‴=triple prime; ²=squared; ³=cubed; √=the square root of
    ℕ=the natural numbers; ℤ=the integers; ℚ=the rational numbers; ℝ=the real numbers
    ℂ=the complex numbers; ℵ=aleph; ⋆ ★=star; †=dagger; ⊤=transpose; ?=question mark
    #=number; &=and; □ ◻ ∎=box; ✓=tick; _=blank; ↑=up arrow; ↓=down arrow
    (=open bracket; )=close bracket; [=open square bracket; ]=close square bracket
    {=open brace; }=close brace; ⟨=open angle bracket; ⟩=close angle bracket
    |=vertical bar; ‖=double bar; ⌊=open floor; ⌋=close floor; ⌈=open ceiling
    ⌉=close ceiling; ⟦=open double bracket; ⟧=close double bracket; @=at; "=double prime
""")
#: One by one, as in an address.
MARKS = table("""
    .=dot; /=slash; -=dash; _=underscore; @=at; :=colon; ?=question mark; &=and; #=hash; +=plus
    %=percent; ~=tilde; ==equals; !=exclamation mark; ,=comma; *=star; $=dollar
""")
COMPASS = table("N=north; S=south; E=east; W=west")
