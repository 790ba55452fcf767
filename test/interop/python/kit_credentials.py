"""A pytest plugin that gives the compatibility kit's requests a key, for which the kit has no option."""

import os

import grpc
import httpx


def bearer(request: bytes) -> str:
    """The kit wants a Message in reply to one id, and in Berth that is another agent's setting."""
    return "Bearer " + os.environ["MESSAGE_KEY" if b"tck-message-response" in request else "TASK_KEY"]


class AddKey(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def intercept_unary_unary(self, call, details, request):
        metadata = [*(details.metadata or []), ("authorization", bearer(request.SerializeToString()))]
        return call(details._replace(metadata=metadata), request)

    intercept_unary_stream = intercept_unary_unary


def send_with_key(client, request, send=httpx.Client.send, **options):
    request.headers["Authorization"] = bearer(request.read())
    return send(client, request, **options)


def channel_with_key(target, open_channel=grpc.insecure_channel):
    return grpc.intercept_channel(open_channel(target), AddKey())


httpx.Client.send = send_with_key
grpc.insecure_channel = channel_with_key
