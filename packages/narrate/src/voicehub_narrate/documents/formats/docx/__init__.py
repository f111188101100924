"""Word's DOCX, read as Word shows it with its tracked changes accepted, less struck words.

The libraries for DOCX read the elements that they know and pass over the rest, which loses fields,
ruby and more. Here it is the other way round: `walk.py` speaks whatever holds text.
"""
