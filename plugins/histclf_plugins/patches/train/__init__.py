"""`histclf train classify`: add a collection to a model's exemplars, or train networks on it. Only those need torch."""

from dataclasses import fields

from histclf_plugins.patches.train.settings import ExemplarSettings
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.training.models import starting_model


def train(run: TrainingRun) -> None:
    start = starting_model(run, "patches")
    given = {str(key).strip().lower().replace("-", "_"): value for key, value in run.parameters.items()}
    can_add = start and "exemplars" in start.config and given.keys() <= {f.name for f in fields(ExemplarSettings)}
    if given.get("exemplars", "add" if can_add else "none") != "none":
        from histclf_plugins.patches.train.adaptation import adapt

        if not start:
            raise InputError("exemplars are added to a model: use `--from default`")
        return adapt(run, start)
    try:
        from histclf_plugins.patches.train.steps import train_networks
    except ImportError as error:
        advice = "`--from default` needs none, unless a setting of the networks is given"
        raise InputError(f'training networks needs the "train" extra ({error}); {advice}') from error
    return train_networks(run)
