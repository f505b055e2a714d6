"""Drives headless Chromium through its DevTools pipe."""
import fcntl
import json
import os
import select
import shutil
import subprocess
import unittest

QUIET = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage").split()
PATIENCE_S = 180


class Browser:
    """One tab. `events` gathers what it reports: requests, console messages and exceptions."""

    def __init__(self, profile):
        program = shutil.which("chromium")
        if not program:
            raise unittest.SkipTest("no chromium on PATH")
        commands, self.commands = os.pipe()
        self.replies, replies = os.pipe()

        def as_3_and_4():
            spare = [fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (commands, replies)]
            os.dup2(spare[0], 3)
            os.dup2(spare[1], 4)

        self.process = subprocess.Popen(
            [program, *QUIET, "--remote-debugging-pipe", f"--user-data-dir={profile}",
             *(["--no-sandbox"] if os.geteuid() == 0 else [])],
            preexec_fn=as_3_and_4, close_fds=False, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.unread, self.events, self.count, self.session = b"", [], 0, {}
        tab = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.send(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            is_ready = select.select([self.replies], [], [], PATIENCE_S)[0]
            more = os.read(self.replies, 1 << 20) if is_ready else b""
            if not more:
                raise EOFError("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        return reply["result"]

    def open(self, path, width):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=800,
                  deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.reported("Page.loadEventFired"):
            self.receive()

    def reported(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def value(self, expression):
        result = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def click(self, selector):
        x, y = self.value(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: 'center', inline: 'center'}});
            const box = element.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def close(self):
        """Chromium leaves when its pipe closes."""
        os.close(self.commands)
        self.process.wait(PATIENCE_S)
        os.close(self.replies)
