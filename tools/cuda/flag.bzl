"""A build setting that is on or off."""

def _impl(_ctx):
    return []

bool_flag = rule(implementation = _impl, build_setting = config.bool(flag = True))
