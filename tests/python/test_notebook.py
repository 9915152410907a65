"""In a real Jupyter kernel."""

import os

from support import PackageTest, needs, optional

client = optional("jupyter_client.manager") if optional("ipykernel") else None


@needs(client)
class Notebook(PackageTest):
    def outputs(self, kernel, code, on_output=None):
        found = []

        def take(message):
            if message["msg_type"] in ("execute_result", "display_data", "update_display_data", "error"):
                found.append(message["content"])
                if on_output and len(found) == 1:
                    on_output()

        kernel.execute_interactive(code, output_hook=take, timeout=60)
        return found

    def test_progress_an_interrupt_and_then_a_table(self):
        manager = client.KernelManager(transport="ipc", connection_file=str(self.folder / "kernel.json"))
        manager.start_kernel(env=os.environ | {"IPYTHONDIR": str(self.folder)})
        self.addCleanup(manager.shutdown_kernel, now=True)
        kernel = manager.client()
        kernel.start_channels()
        self.addCleanup(kernel.stop_channels)
        kernel.wait_for_ready(60)
        for ranks in (None, 2):
            endless = f"import relmr; relmr.sql('SELECT sum(i % 7) FROM range(1000000000000000)', ranks={ranks})"
            progress, *_, cleared, error = self.outputs(kernel, endless, manager.interrupt_kernel)
            self.assertIn("rows/s", progress["data"]["text/plain"])
            self.assertEqual((cleared["data"]["text/plain"], error["ename"]), ("", "KeyboardInterrupt"))
            (shown,) = self.outputs(kernel, f"relmr.sql('SELECT $x AS x', params={{'x': '<b>'}}, ranks={ranks})")
            self.assertIn("<td>&lt;b&gt;</td>", shown["data"]["text/html"])
