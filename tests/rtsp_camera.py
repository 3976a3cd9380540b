"""An RTSP camera on loopback: H.264 over interleaved TCP, behind a password."""

import base64
import re
import socketserver
import struct
import threading
import time
from fractions import Fraction

import av

LOGIN = "admin:s3cret"
RATE = 30
_SDP = "v=0\r\ns=cam\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:v\r\n"


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            while self.server.working and self._answer() != "PLAY":
                pass
            self._stream()
        except (OSError, IndexError):
            pass  # The client has left.

    def _answer(self):
        lines = []
        while line := self.rfile.readline().decode().strip():
            lines.append(line)
        method, request = lines[0].split()[0], "\n".join(lines)
        status, headers, body = "200 OK", "Session: 1\r\n", ""
        if base64.b64encode(LOGIN.encode()).decode() not in request:
            method, status, headers = (
                "",
                "401 Unauthorized",
                'WWW-Authenticate: Basic realm="a"\r\n',
            )
        elif method == "DESCRIBE":
            body = _SDP
        elif method == "SETUP":
            headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        headers += f"{re.search('CSeq.*', request)[0]}\r\nContent-Length: {len(body)}\r\n"
        self.wfile.write(f"RTSP/1.0 {status}\r\n{headers}\r\n{body}".encode())
        return method

    def _stream(self):
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = 320, 240, "yuv420p"
        encoder.time_base, encoder.gop_size = Fraction(1, RATE), 5
        encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "threads": "1"}
        sequence = 0
        for index in range(60 * RATE):
            if not self.server.working:
                return
            frame = av.VideoFrame.from_ndarray(self.server.picture(self.server.sent), "gray")
            frame.pts = index
            for packet in encoder.encode(frame):
                units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
                for unit in units:
                    marker, sequence = 128 * (unit is units[-1]), sequence + 1
                    header = struct.pack(">BBHII", 128, 96 + marker, sequence, index * 3000, 1)
                    self.wfile.write(struct.pack(">cBH", b"$", 0, 12 + len(unit)) + header + unit)
            self.server.sent += 1
            time.sleep(1 / RATE)


class RtspCamera(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, picture):
        """`picture` gives the n-th frame. Clear `working` to drop the stream."""
        super().__init__(("127.0.0.1", 0), _Session)
        self.picture, self.working, self.sent = picture, True, 0
        self.url = f"rtsp://{LOGIN}@127.0.0.1:{self.server_address[1]}/cabin"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self):
        self.working = False
        self.shutdown()
        super().server_close()
