"""Checks a Card's signature, as served and with its name changed. Arguments: CARD_URL JWKS_URL."""

import asyncio
import json
import sys

import httpx
from a2a.client import A2ACardResolver
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier
from jwt import PyJWKSet


async def main(card_url, jwks_url):
    http = httpx.AsyncClient()
    keys = PyJWKSet.from_json((await http.get(jwks_url)).text)
    verify = create_signature_verifier(lambda kid, _jku: keys[kid], ["ES256"])

    def is_genuine(card):
        try:
            verify(card)
        except InvalidSignaturesError:
            return False
        return True

    card = await A2ACardResolver(http, card_url).get_agent_card()
    served = is_genuine(card)
    card.name = "Another agent"
    print("RESULT", json.dumps({"served": served, "changed": is_genuine(card)}))


asyncio.run(main(*sys.argv[1:]))
