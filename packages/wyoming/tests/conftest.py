import warnings

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import wyoming.audio  # noqa: F401  # It imports audioop, where Python still has that.
