"""Cases that move into catalogue.py."""


def modules():
    return []
