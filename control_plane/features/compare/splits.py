"""When runs were divided at random between two prompt versions."""

from collections.abc import Collection, Iterable

from control_plane.domain.chain import Event
from control_plane.domain.events import PromptActivated, SwitchSet
from control_plane.domain.prompts import label_of, parts_of
from control_plane.features.compare.model import Split


def splits_in(acts: Iterable[Event], labels: Collection[str]) -> list[Split]:
    """From admin acts in order. A new share ends a split, and so does a switch on either prompt."""
    splits: list[Split] = []
    names, in_force = {parts_of(label)[0] for label in labels}, None
    for event in acts:
        match body := event.body:
            case PromptActivated() if body.prompt in names:
                rollout = body.release.rollout
                versions = [body.release.active, rollout.version] if rollout else []
                is_ours = {label_of(body.prompt, version) for version in versions} == set(labels)
                now = (event.tenant_id, rollout) if is_ours else None
            case SwitchSet(switch=s) if s.kind == "prompt" and any(map(s.covers, labels)):
                now = None
            case _:
                continue
        if in_force and now != in_force:
            splits[-1] = splits[-1].model_copy(update={"until": event.at})
        if now and now != in_force:
            splits.append(Split(tenant_id=event.tenant_id or None, since=event.at))
        in_force = now
    return splits
