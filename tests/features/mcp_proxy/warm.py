"""A command that starts at once, for whoever needs a real program to talk to over stdio.

`warm.py SOCKET` does the slow imports and listens. `warm.py SOCKET ARGUMENT…` stands in for
`python ARGUMENT…`: it hands its streams and its environment to a fork of the first, and waits.
"""

import gc
import json
import os
import runpy
import socket
import socketserver
import sys


class Forks(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    def finish_request(self, stand_in, _):
        for number, stream in enumerate(socket.recv_fds(stand_in, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        self.old_streams = sys.stdin, sys.stdout  # they think that they can seek, and own 0 and 1
        sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(1, "w")
        words, env, folder = json.load(stand_in.makefile())
        os.environ.clear()
        os.environ.update(env)
        os.chdir(folder)
        is_module = words[0] == "-m"
        run, sys.argv = (runpy.run_module, words[1:]) if is_module else (runpy.run_path, words)
        run(sys.argv[0], run_name="__main__")


def serve(address):
    import control_plane.features.mcp_proxy.server  # noqa: F401

    gc.freeze()
    Forks(address, None).serve_forever()


def stand_in(address, words):
    with socket.socket(socket.AF_UNIX) as fork:
        fork.connect(address)
        socket.send_fds(fork, [b"."], [0, 1, 2])
        fork.sendall(json.dumps([words, dict(os.environ), os.getcwd()]).encode())  # noqa: PTH109
        fork.shutdown(socket.SHUT_WR)
        fork.recv(1)


if __name__ == "__main__":
    address, *words = sys.argv[1:]
    stand_in(address, words) if words else serve(address)
