"""Jupyter's settings on Binder, which ends a session that takes more than 2 GB."""

import asyncio

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager

COURSE = "/lab/tree/privnb-lessons/index.ipynb"
MOST_KERNELS = 4  # benchmarks/lessons.py checks that the largest lessons fit together


class FewKernels(AsyncMappingKernelManager):
    """Stops the kernels that were used longest ago, to make room for a new one.

    Culling by idle time would come too late for someone who runs one lesson after another.
    """

    _one_at_a_time = asyncio.Lock()  # a page that is reloaded asks for all its kernels at once

    async def start_kernel(self, **options):
        async with self._one_at_a_time:
            kernels = {name: self.get_kernel(name) for name in self.list_kernel_ids()}
            idle = [name for name, kernel in kernels.items() if kernel.execution_state != "busy"]
            idle.sort(key=lambda name: kernels[name].last_activity)
            for name in idle[: max(len(kernels) + 1 - MOST_KERNELS, 0)]:
                await self.shutdown_kernel(name)
            return await super().start_kernel(**options)


c = get_config()  # noqa: F821
c.ServerApp.kernel_manager_class = FewKernels
# BinderHub starts JupyterLab, and repo2docker by itself starts Notebook.
c.LabApp.default_url = c.JupyterNotebookApp.default_url = COURSE
