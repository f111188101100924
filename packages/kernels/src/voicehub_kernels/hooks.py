"""What `voicehub doctor` says about the kernel."""

from voicehub.plugin import hookimpl


@hookimpl
def voicehub_installation() -> dict[str, str]:
    from voicehub_kernels.kernel import describe_kernel

    return {"CPU kernel": describe_kernel()}
