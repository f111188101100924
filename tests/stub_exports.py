"""A griffe extension for the API reference: a module that loads lazily exports its stub's names."""

import griffe


class StubExports(griffe.Extension):
    """lazy-loader makes `__all__` from the `.pyi` at run time, where griffe cannot see it."""

    def on_module(self, *, mod, **_):
        if "attach_stub" in mod.members:
            stub = griffe.visit(
                mod.name, mod.filepath, mod.filepath.with_suffix(".pyi").read_text()
            )
            mod.exports = list(stub.members)
