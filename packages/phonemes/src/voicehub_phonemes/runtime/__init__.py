"""Running a voice's graphs: on which cores and device, and from a cache that saves loading time."""
