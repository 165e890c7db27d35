"""TRANSITION (moved): only tests/trained/test_features.py uses this."""

import base64
import json
import zlib

from tests.released.stored import text_of


def released_networks():
    packed = json.loads(text_of("0.2.0/models/plain.json"))["trained"]["networks"]
    return json.loads(zlib.decompress(base64.b64decode(packed)))["networks"]
