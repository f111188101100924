"""HTML and XHTML, through which Markdown and EPUB are read too."""
