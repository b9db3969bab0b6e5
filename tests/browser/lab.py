"""What a user does in JupyterLab, as methods. Each waits for an event, never for a time."""

import json
import os
from pathlib import Path

SCREEN = {"width": 1400, "height": 900}
_PATIENCE_MS = 240_000  # the first run of a lesson compiles its kernels
_TALLEST_PICTURE = 16_000
_MARGINS = ".jp-OutputArea-output { padding: 12px; box-sizing: border-box }"

_PANEL = "jupyterapp.shell.currentWidget"
_KERNEL = f"{_PANEL}?.sessionContext?.session?.kernel"

# The line of code follows the controls even if the result does not, so it is left out.
_RESULTS = """box => [...box.querySelectorAll('.widget-html-content, img, .jp-RenderedText')]
    .filter(part => !part.querySelector('[style*="user-select"]'))
    .map(part => part.outerHTML).join()"""

_WATCH_WIDGETS = f"""() => {{
    window.answered = false;
    const kernel = {_KERNEL};
    kernel.iopubMessage.connect(function listen(_, {{ content, parent_header }}) {{
        if (content.execution_state === 'idle' && parent_header.msg_type === 'comm_msg') {{
            kernel.iopubMessage.disconnect(listen);
            window.answered = true;
        }}
    }});
}}"""


class Lab:
    def __init__(self, page, server):
        self.page = page
        self.root = server.root
        page.set_viewport_size(SCREEN)
        page.set_default_timeout(60_000)
        page.goto(f"{server.url}/lab?token={server.token}")
        page.locator(".jp-Launcher").wait_for()
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.notebook = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")

    def command(self, name, **args):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
            [name, args],
        )

    def open(self, path):
        self.command("docmanager:open", path=path)
        self.wait_for_notebook(path)

    def wait_for_notebook(self, path):
        self.page.wait_for_function(
            f"path => {_PANEL}?.context?.path === path && {_KERNEL}?.status === 'idle'", arg=path
        )

    def click_card(self, label):
        self.command("launcher:create")
        cards = self.page.locator('.jp-LauncherCard[data-category="Privacy"]:visible')
        cards.filter(has_text=label).click()

    def right_click(self, name):
        """Open a file's context menu, and return its entry for privnb."""
        self.command("filebrowser:refresh")
        self.page.locator(".jp-DirListing-item").get_by_text(name, exact=True).click(button="right")
        self.page.get_by_role("menuitem", name="Rename").wait_for()
        return self.page.get_by_role("menuitem", name="Audit with privnb")

    def cells(self):
        return json.loads(self.page.evaluate(f"{_PANEL}.context.model.toString()"))["cells"]

    def run_all(self):
        """Run every cell, and fail on any error, in a cell or in a widget."""
        self.page.evaluate(
            """() => {
                window.ran = false;
                jupyterapp.commands.execute('notebook:run-all-cells').finally(() => ran = true);
            }"""
        )
        self.page.wait_for_function("ran", timeout=_PATIENCE_MS, polling=100)
        code = [cell for cell in self.cells() if cell["cell_type"] == "code" and cell["source"]]
        outputs = [output for cell in code for output in cell["outputs"]]
        errors = [f"{each['ename']}: {each['evalue']}" for each in outputs if "ename" in each]
        assert not errors, errors
        assert all(cell["execution_count"] for cell in code), "some cells did not run"

        boxes = sum(
            "application/vnd.jupyter.widget-view+json" in o.get("data", {}) for o in outputs
        )
        if boxes:
            drawn = self.notebook.locator(".jp-OutputArea-output > .jupyter-widgets")
            drawn.nth(boxes - 1).wait_for(state="attached")
        self.check_widgets()

    def check_widgets(self):
        for text in self.notebook.locator(
            ".jp-OutputArea-output > .jupyter-widgets"
        ).all_inner_texts():
            errors = [line for line in text.splitlines() if line.startswith("Error:")]
            assert not errors, errors

    def box_of(self, control):
        """The output that holds a control."""
        return control.locator(
            "xpath=ancestor::*[contains(@class, 'jp-OutputArea-output')][last()]"
        )

    def results(self, control):
        return self.box_of(control).evaluate(_RESULTS)

    def use(self, action):
        """Do something to a control, and wait until the kernel has dealt with it."""
        self.page.evaluate(_WATCH_WIDGETS)
        action()
        self.page.wait_for_function("answered", timeout=_PATIENCE_MS, polling=50)
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.check_widgets()

    def move(self, slider, key="ArrowRight"):
        self.use(lambda: slider.locator(".noUi-handle").first.press(key))

    def picture(self, name, part=None):
        """With PRIVNB_PICTURES set to a folder, save there a part of the notebook, or all of it."""
        folder = os.environ.get("PRIVNB_PICTURES")
        if not folder:
            return
        self.command("application:toggle-left-area")
        cells = self.notebook.locator(".jp-WindowedPanel-viewport")
        height = min(int(cells.bounding_box()["height"]) + 300, _TALLEST_PICTURE)
        self.page.set_viewport_size({**SCREEN, "height": max(height, SCREEN["height"])})
        (part or cells).screenshot(path=Path(folder, f"{name}.png"), style=_MARGINS)
        self.page.set_viewport_size(SCREEN)
        self.command("application:toggle-left-area")

    def close_everything(self):
        self.page.keyboard.press("Escape")
        self.page.evaluate(
            """async () => {
                for (const widget of [...jupyterapp.shell.widgets('main')]) widget.dispose();
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )
