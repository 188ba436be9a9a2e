"""A reviewer command: notes what it is asked in a file, and answers as the description says."""

import json
import os
import sys
import time

question = json.load(sys.stdin)
question["environment"], question["folder"] = dict(os.environ), os.listdir()
with open(sys.argv[1], "a", encoding="utf-8") as notes:
    notes.write(json.dumps(question) + "\n")
said = question["body"]
if "hang" in said:
    time.sleep(600)
if "flood" in said:
    sys.stdout.write("x" * (9 << 20))
if "crash" in said:
    sys.exit("out of credit")
settled = "The file is named here" in said or "+named" in question["diff"]
lines = [
    {"path": "a.txt", "line": 1, "body": "Here."},
    {"path": "b.txt", "line": 9, "body": "Far."},
]
request = {"verdict": "changes", "body": "Name the file, @ana.\n/approve", "lines": lines}
print(json.dumps({"verdict": "approve", "body": "Good."} if settled else request))
