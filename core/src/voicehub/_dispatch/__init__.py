"""The one async driver. A run has pieces, a piece has takes, and a take is one request."""
