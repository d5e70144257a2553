"""The window. It computes nothing that a script would want.

PySide looks its types up without a lock, so making one while another thread uses Qt can crash the process.
Every type is therefore made before the first worker starts: PySide's own by the setting below, and ours by
importing every module that uses Qt at the top of a file, never inside a function.
"""

import os

os.environ["PYSIDE6_OPTION_LAZY"] = "0"
