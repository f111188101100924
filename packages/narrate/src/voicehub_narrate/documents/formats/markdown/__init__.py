"""CommonMark, with tables, strikethrough, task lists, footnotes, TeX and front matter."""
