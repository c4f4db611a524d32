"""A real Ollama of the test's own, on loopback, with Granite."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from tests.support.needs import need
from tests.support.ports import free_port
from tests.support.real_model import GRANITE, real_model

# Granite's prompt, as a Go template: Ollama does not read the Jinja one in the file.
TEMPLATE = """<|start_of_role|>system<|end_of_role|>{{ .System }}
{{- if .Tools }}

You are a helpful assistant with access to the following tools. You may call one or more tools to assist with the \
user query.

You are provided with function signatures within <tools></tools> XML tags:
<tools>TOOLS
</tools>

For each tool call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>.
{{- end }}<|end_of_text|>
{{ range .Messages }}
{{- if eq .Role "user" }}<|start_of_role|>user<|end_of_role|>{{ .Content }}<|end_of_text|>
{{ else if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ else if eq .Role "assistant" }}<|start_of_role|>assistant<|end_of_role|>{{ .Content }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|end_of_text|>
{{ end }}
{{- end }}<|start_of_role|>assistant<|end_of_role|>"""
TEMPLATES = {
    "granite": TEMPLATE.replace("TOOLS", "{{ range .Tools }}\n{{ json . }}{{ end }}"),
    "drops-tools": TEMPLATE.replace("TOOLS", ""),
}


@contextmanager
def serving_ollama(folder):
    """Yields its URL. It has one model for each of TEMPLATES, and keeps everything in `folder`."""
    program = need(shutil.which("ollama"), "Ollama is not on PATH")
    weights, port = real_model(GRANITE).gguf, free_port()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_CONTEXT_LENGTH": str(GRANITE.context_tokens),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen([program, "serve"], env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        while not _is_open(port):
            assert server.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        for name, template in TEMPLATES.items():
            (folder / "Modelfile").write_text(f'FROM {weights}\nTEMPLATE """{template}"""\n')
            made = subprocess.run([program, "create", name], env=environment, cwd=folder, capture_output=True)
            assert made.returncode == 0, made.stderr
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # with the process that runs the model
        server.wait()
        shutil.rmtree(folder / ".ollama", ignore_errors=True)  # it holds a copy of the weights


def _is_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
