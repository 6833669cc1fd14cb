"""Each page has a kernel, which is stopped when the page has gone, however it went.

A kernel is held first by the request that loads its page, and then by a socket that the page keeps
open. The page's script also takes the closing of that socket for its sign to say so.
"""

from collections import Counter
from typing import Any

from jupyter_server.base.call_context import CallContext
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado.ioloop import IOLoop
from tornado.websocket import WebSocketHandler
from voila.tornado.handler import TornadoVoilaHandler

# Seconds for a slow page to open its socket, and to open it again after a laptop's sleep.
TO_CONNECT, TO_RECONNECT = 60, 5
GONE = 4000  # the code with which the socket is closed when there is no kernel


class Kernels(AsyncMappingKernelManager):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.holders: Counter[str] = Counter()

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        kernel_id = await super().start_kernel(**options)
        CallContext.get(CallContext.JUPYTER_HANDLER).kernel_id = kernel_id
        self.holders[kernel_id] += 1
        return kernel_id

    def release(self, kernel_id: str, seconds: float) -> None:
        """Let go of a kernel in a while, and stop it if nothing else holds it then."""

        async def let_go() -> None:
            self.holders[kernel_id] -= 1
            if not self.holders[kernel_id] and kernel_id in self:
                await self.shutdown_kernel(kernel_id, now=True)

        IOLoop.current().call_later(seconds, let_go)


class Loading(TornadoVoilaHandler):
    """Runs a page's notebook."""

    kernel_id = ""
    is_abandoned = False

    def on_connection_close(self) -> None:
        self.is_abandoned = True

    async def get(self, path: str | None = None) -> None:
        _ = self.xsrf_token  # sets the cookie that a page needs to stop its own kernel
        try:
            await super().get(path)
        finally:
            kernels = self.kernel_manager
            is_watched = kernels.holders[self.kernel_id] > 1
            if self.kernel_id:
                kernels.release(
                    self.kernel_id, 0 if self.is_abandoned or is_watched else TO_CONNECT
                )


class Watching(WebSocketMixin, WebSocketHandler, JupyterHandler):
    """The socket that a page keeps open."""

    kernel_manager: Kernels
    kernel_id = ""

    def open(self, kernel_id: str) -> None:
        if kernel_id not in self.kernel_manager:
            self.close(GONE)
            return
        self.kernel_id = kernel_id
        self.kernel_manager.holders[kernel_id] += 1
        self.kernel_manager.add_restart_callback(kernel_id, self._on_crash)

    def on_close(self) -> None:
        if self.kernel_id:
            self.kernel_manager.release(self.kernel_id, TO_RECONNECT)

    def _on_crash(self) -> None:
        self.close(GONE)
