"""A family's own tags, which reach the model as they are written."""

#: A regular expression for one tag, such as `<laugh>` or `[S1]`.
TAG = "|".join(
    [
        r"\[\[[^\[\]]*+\]\]",  # [[ phonemes ]]
        r"\[[^\[\]\n]*+\]\(/[^()\[\n]*/\)",  # [word](/phonemes/)
        r"\[(?:[^\W\d][^\[\]\n$£€¥%°]*+|\d++)\]",  # [S1], [pause 2s], and a note's mark
        r"<\|[^<>|]*+\|>",  # <|speaker:0|>
        r"</?[A-Za-z#][^<>\n]*+(?<! )>|<[A-Za-z][^<>\n]*/>",  # <laugh>, <break time="2s" />
        r"\$\{[^{}\n]*+\}",  # ${token:25}
    ]
)
