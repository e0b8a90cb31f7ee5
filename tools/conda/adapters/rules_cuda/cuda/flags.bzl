"""Build settings."""

FlagInfo = provider("A build setting's value.", fields = ["value"])

def _flag_impl(ctx):
    return [FlagInfo(value = ctx.build_setting_value)]

string_flag = rule(implementation = _flag_impl, build_setting = config.string(flag = True))
