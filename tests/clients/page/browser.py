"""A page in headless Chromium, used as a person would use it."""

import contextlib
import pathlib
import shutil

from playwright.sync_api import sync_playwright

PATIENCE_MS = 240_000
OBSERVE = (pathlib.Path(__file__).parent / "observe.js").read_text()

# The place on the screen of a time in nanoseconds, and of a y in the plot's own units.
LOCATE = """([name, ns, y]) => {
  const view = Bokeh.index.roots.find((root) => root.model.name === name);
  view.el.scrollIntoView({ block: "nearest" });
  const { left, top } = view.el.getBoundingClientRect();
  const { x_scale, y_scale, bbox } = view.frame;
  return [left + x_scale.compute(ns / 1e9), top + (y === null ? bbox.vcenter : y_scale.compute(y))];
}"""

# Two frames in a row with nothing left to paint: the page asks for a paint a frame after a zoom.
SETTLE = """async () => {
  const isDue = (view) =>
    view.el.checkVisibility() && (view._invalidate_all || view._invalidated_painters?.size > 0);
  for (let calm = 0; calm < 2; calm = Bokeh.index.roots.some(isDue) ? 0 : calm + 1) {
    await new Promise(requestAnimationFrame);
  }
}"""


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-lcd-text"],
            timeout=PATIENCE_MS,
        )


class Tab:
    """Its methods that take texts are the steps of browse.py."""

    def __init__(self, browser, path, **options):
        self.page = browser.new_page(
            **{"viewport": {"width": 1280, "height": 900}, **options}
        )
        self.page.set_default_timeout(PATIENCE_MS)
        self.complaints = []
        url = pathlib.Path(path).resolve().as_uri()
        self.page.on(
            "pageerror", lambda error: self.complaints.append(f"error: {error.stack}")
        )
        self.page.on("console", self.on_log)
        self.page.on(
            "popup", lambda popup: self.complaints.append(f"popup: {popup.url}")
        )
        self.page.on(
            "request",
            lambda sent: sent.url == url
            or self.complaints.append(f"fetch: {sent.url}"),
        )
        self.page.goto(url)
        self.settle()

    def on_log(self, message):
        if message.type in ("warning", "error"):
            self.complaints.append(f"log: {message.text}")

    def settle(self):
        busy = self.page.locator("main[aria-busy=true]")
        while busy.count():
            if any(complaint.startswith("error") for complaint in self.complaints):
                raise RuntimeError(self.complaints)
            self.page.wait_for_timeout(20)
        self.page.evaluate(SETTLE)

    def observe(self):
        return self.page.evaluate(OBSERVE)

    def locate(self, plot, ns, y=None):
        return self.page.evaluate(LOCATE, [plot, float(ns), y])

    def click(self, selector):
        self.page.locator(selector).first.click()

    def button(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def select(self, label, value):
        self.page.get_by_label(label, exact=True).select_option(value)

    def search(self, words):
        self.page.get_by_label("Search the sites").fill(words)

    def find(self, words):
        self.page.get_by_label("Search the flame graph").fill(words)

    def focus(self, selector):
        self.page.locator(selector).first.focus()

    def key(self, name):
        self.page.keyboard.press(name)

    def point(self, ns):
        self.page.mouse.click(*self.locate("memory", ns))

    def double(self, ns, y):
        self.page.mouse.dblclick(*self.locate("memory", ns, float(y)))

    def hover(self, plot, ns, y):
        self.page.mouse.move(*self.locate(plot, ns, float(y)))

    def drag(self, from_ns, to_ns):
        self.page.mouse.move(*self.locate("memory", from_ns))
        self.page.mouse.down()
        self.page.mouse.move(*self.locate("memory", to_ns), steps=5)
        self.page.mouse.up()

    def wheel(self, modifier, pixels):
        self.page.keyboard.down(modifier)
        self.page.evaluate(
            "void (wheeled = new Promise((done) => addEventListener('wheel', done, true)))"
        )
        self.page.mouse.wheel(0, int(pixels))
        self.page.evaluate("wheeled.then(() => {})")
        self.page.keyboard.up(modifier)

    def width(self, pixels):
        self.page.set_viewport_size({"width": int(pixels), "height": 900})

    def scheme(self, name):
        self.page.emulate_media(color_scheme=name)
