"""distinct.py N PROGRAM [ARGUMENT...]: writes, runs and deletes N copies of PROGRAM.

Each has a build id of its own.
"""
import os
import subprocess
import sys

count, program, *arguments = sys.argv[1:]
with open(program, "rb") as original:
    image = original.read()
at = image.index(b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0") + 16
for number in range(int(count)):
    path = f"./copy{number}"
    with open(path, "wb") as copy:
        copy.write(image[:at] + number.to_bytes(8, "big") + image[at + 8:])
    os.chmod(path, 0o755)
    subprocess.run([path, *arguments], stdout=subprocess.DEVNULL, check=True)
    os.unlink(path)
