"""Code that runs in a child process, perhaps under the operator's own interpreter.

So it needs only Python 3.10 and its standard library. Its imports are relative, because there it is loaded under
another name: `tools` may be the operator's.
"""
