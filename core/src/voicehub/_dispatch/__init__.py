"""The one async driver. A call is cut into pieces, and each is requested in one or more takes."""
