"""Reading a workbench and pressing its buttons, without a browser."""

import html
import re


def text(view):
    return html.unescape(re.sub("<[^>]+>", " ", view.value))


def press(bench, button):
    bench.buttons[button].click()
    return text(bench.status)


def run(code, **names):
    exec(code, names)
    return names
