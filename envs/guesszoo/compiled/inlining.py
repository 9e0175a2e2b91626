"""Numba's compiler, spared the work that kernels do not need.

Numba optimises every function together with all its callees, and makes machine code of it. A function that is only
ever inlined needs neither, and a kernel five calls deep would pay for both five times.
"""

import gc
from typing import Any

from llvmlite.binding import Linkage
from numba.core import codegen, compiler

from guesszoo.compiled.interrupts import ctrl_c_held


class _HoldingCtrlC(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _finalize_specific(self) -> None:
        with ctrl_c_held():
            super()._finalize_specific()


class _Unfinished(_HoldingCtrlC):
    """The methods override private ones. Should Numba rename those, it compiles as it usually does."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps the copy that callers get
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = Linkage.available_externally  # for which LLVM makes no machine code
        super()._finalize_specific()


class ForInlining(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class ForCalling(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _HoldingCtrlC(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()

    def compile_extra(self, func: Any) -> Any:
        """Compiling makes millions of objects, which the garbage collector would look through again and again."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()
