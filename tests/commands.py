from fakes import histclf as invoke


def histclf(*words, status=0):
    """Run a command on one core, and insist on its exit status."""
    result = invoke(*words, "--jobs", 1)
    assert result.exit_code == status, result.output
    return result
