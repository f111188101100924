"""SGLang imports names from its kernels at start-up, and on this path calls none of them."""


def __getattr__(name):
    if name[:2] == "__":
        raise AttributeError(f"sgl_kernel has no {name}")
