"""What the server's tests share."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

KEY = "sk-upstream-0123456789"
PENS = "A shop has 48 pens and sells 15. How many are left?"
RIGHT, WRONG = "48 - 15 = 33 pens are left.\nAnswer: 33", "48 - 15 = 35 pens are left.\nAnswer: 35"


def user(content):
    return {"role": "user", "content": content}


def ask(client, question=PENS, **settings):
    return client.chat.completions.create(**{"model": "small", "messages": [user(question)]} | settings)


def wrong_at_first(body):
    return RIGHT if any(message["content"] == WRONG for message in body["messages"]) else WRONG


@contextmanager
def serving(*arguments, program=(sys.executable, "-m", "refiner"), **options):
    """`refiner serve` as a process of its own, with its `url`. Afterwards `said` is all that it printed."""
    command = [*program, "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options) as process:
        try:
            process.said = ""
            while not (ready := re.search(r"^Serving .* at (http\S+)", process.said, re.MULTILINE)):
                line = process.stdout.readline()
                assert line, process.said
                process.said += line
            process.url = ready[1]
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.said += "" if process.stdout.closed else process.communicate(timeout=60)[0]
            finally:
                process.kill()
