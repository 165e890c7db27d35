"""A parser to run as a command. Each word hangs on its sentence's first, and a stop ends that.

It knows no paragraphs, writes CoNLL-X, and notes each run in `runs.log`.
"""

import re
import sys

text = sys.stdin.buffer.read().decode()
with open("runs.log", "a", encoding="utf-8") as log:
    print(text.split()[0], file=log)
if "poison" in text and "immune" not in sys.argv:
    sys.exit("cannot swallow that")
if "chatty" in sys.argv:
    print("Here is your parse:\n")
if "tired" in sys.argv:
    text = text[: text.index(".") + 1]
for habit in sys.argv:
    if habit.startswith("without="):
        text = text.replace(habit.removeprefix("without="), "")
if "respelling" in sys.argv:
    text = text.replace("wade", "wave")
number = 0
for form in re.findall(r"\w+|\S", text):
    number += 1
    tag, label = ("PUNCT", "punct") if form == "." else ("NOUN", "nmod")
    arc = f"1\t{label}" if number > 1 else "0\troot"
    form = form.replace('"', "``") if "quoting" in sys.argv else form
    sys.stdout.buffer.write(f"{number}\t{form}\t_\t{tag}\t_\t_\t{arc}\t_\t_\n".encode())
    if form == ".":
        number = 0
        sys.stdout.buffer.write(b"\n")
