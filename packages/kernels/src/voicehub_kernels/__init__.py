"""A compiled 1-D convolution for vocoders, fused with the steps before and after it."""

from voicehub_kernels.convolution import Convolution
from voicehub_kernels.kernel import Kernel, find_kernel
from voicehub_kernels.workspace import Workspace

__all__ = ["Convolution", "Kernel", "Workspace", "find_kernel"]
