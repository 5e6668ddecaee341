"""Compiling a kernel together with all that it calls, so that LLVM sees each function once.

Left to itself, Numba gives every function a wrapper for Python, optimises it and generates its
machine code, and repeats the last two in each caller, at each depth. Here a function is only
translated to LLVM's language. The rest happens when Python calls it.
"""

from typing import Any

from numba.core import codegen, compiler, registry


class Callee(registry.CPUDispatcher):  # type: ignore[misc]
    """A kernel as other kernels see it: translated, but with no machine code."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, {}, options | {"no_cpython_wrapper": True}, _Translator)

    def add_overload(self, translated: Any) -> None:
        """Offer a translation to callers. They know it by its description, not by an address."""
        description = translated.fndesc
        self.overloads[translated.signature.args] = translated._replace(entry_point=description)
        self.targetctx.insert_user_function(description, description, [translated.library])

    def link(self, types: tuple[Any, ...]) -> Any:
        """Return machine code that Python can call with arguments of these types."""
        self.compile(types)
        translated = self.overloads[types]
        context, description = translated.target_context, translated.fndesc
        program = _Program(context.codegen(), description)
        with context.push_code_library(program):
            context.create_cpython_wrapper(
                program,
                description,
                translated.environment,
                translated.call_helper,
                release_gil=True,
            )
        program.include(translated.library)
        entry = context.get_executable(program, description, translated.environment)
        return translated._replace(
            library=program, entry_point=entry, type_annotation=None, metadata={}
        )


class _Translator(compiler.Compiler):  # type: ignore[misc]
    """Numba's pipeline, ending before machine code."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = _Translation(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class _Translation(codegen.CPUCodeLibrary):  # type: ignore[misc]
    """One function in LLVM's language, with a list of the libraries that it calls."""

    def finalize(self) -> None:
        self._finalized = True


class _Program(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A kernel's wrapper and all that it calls. Only the wrapper can be reached from outside."""

    def __init__(self, generator: Any, description: Any) -> None:
        super().__init__(generator, description.qualname)
        self.enable_object_caching()
        self._exported = description.llvm_cpython_wrapper_name, description.env_name

    def include(self, translation: _Translation) -> None:
        """Add a function, and each that it reaches."""
        reached = [translation]
        for library in reached:  # it grows by the callees of each
            if isinstance(library, _Translation):
                self._final_module.link_in(library._final_module, preserve=True)
                callees = dict.fromkeys(library._linking_libraries)
                reached += [callee for callee in callees if callee not in reached]
            else:  # one of Numba's own
                self.add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        # LLVM drops a private function's unused arguments, and the function itself once inlined.
        module = self._final_module
        for symbol in (*module.functions, *module.global_variables):
            if not symbol.is_declaration and symbol.name not in self._exported:
                symbol.linkage = "internal"
        super()._optimize_final_module()
